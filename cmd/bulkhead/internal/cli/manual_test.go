package cli

import (
	"maps"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bulkhead/workers/sdk/manualtest"
)

// flagsIn lists the long flags that a text names.
func flagsIn(text string) []string {
	return slices.Compact(slices.Sorted(slices.Values(regexp.MustCompile(`--[a-z][a-z0-9-]*`).FindAllString(text, -1))))
}

func flagsOf(set *pflag.FlagSet) (names []string) {
	set.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && flag.Name != "help" {
			names = append(names, "--"+flag.Name)
		}
	})
	return slices.Sorted(slices.Values(names))
}

// commandsOf finds each command that does something itself, by its words.
func commandsOf(cmd *cobra.Command, found map[string]*cobra.Command) map[string]*cobra.Command {
	if isShells := cmd.Name() == "completion"; !cmd.HasParent() || !cmd.HasAvailableSubCommands() || isShells {
		if found[cmd.CommandPath()] = cmd; isShells {
			return found
		}
	}
	for _, below := range cmd.Commands() {
		if below.IsAvailableCommand() {
			commandsOf(below, found)
		}
	}
	return found
}

func TestTheManualHasEveryCommandWithItsFlags(t *testing.T) {
	root := new(console).rootCommand()
	root.InitDefaultVersionFlag()
	flagsUnder := func(heading string) (text string) {
		for _, row := range manualtest.Table(t, "cli.md", heading) {
			text += " " + row["Flag"]
		}
		return text
	}
	if got, want := flagsIn(flagsUnder("## Flags")), flagsOf(root.PersistentFlags()); !slices.Equal(got, want) {
		t.Errorf("docs/cli.md gives every command %v, and they take %v", got, want)
	}
	left := commandsOf(root, map[string]*cobra.Command{})
	for _, row := range manualtest.Table(t, "cli.md", "## Commands") {
		name := regexp.MustCompile(`bulkhead( [a-z]+\b)*`).FindString(row["Command"])
		cmd := left[name]
		if delete(left, name); strings.HasPrefix(row["Does"], "On Windows,") && runtime.GOOS != "windows" {
			continue
		} else if cmd == nil {
			t.Errorf("docs/cli.md: %s is not a command, or has two rows", row["Command"])
			continue
		}
		listed := strings.Replace(row["Its own flags"], "(#run)", flagsUnder("## run"), 1)
		if got, want := flagsIn(listed), flagsOf(cmd.LocalNonPersistentFlags()); !slices.Equal(got, want) {
			t.Errorf("docs/cli.md gives `%s` %v, and it takes %v", name, got, want)
		}
	}
	if len(left) > 0 {
		t.Errorf("docs/cli.md has no row for %q", slices.Sorted(maps.Keys(left)))
	}
}

func TestTheManualHasEachSettingsFlag(t *testing.T) {
	all := flagsOf(new(console).rootCommand().LocalFlags())
	for _, row := range manualtest.Table(t, "settings.md", "## Keys") {
		want := "--" + strings.ReplaceAll(strings.TrimSuffix(row.Literal("Key"), "_seconds"), "_", "-")
		if !slices.Contains(all, want) {
			want = ""
		}
		if row.Literal("Flag") != want {
			t.Errorf("docs/settings.md: the flag of %s is %q, not %q", row["Key"], want, row["Flag"])
		}
	}
}
