package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"bulkhead/cmd/bulkhead/internal/cli"
	"bulkhead/cmd/internal/harness"
)

// In this zone it is already the next day.
var sample = edition{"v1.2.3", time.Unix(1700000000, 0).In(time.FixedZone("", 14*3600))}

// typeset returns what a reader sees, on long lines. Any warning fails the test.
func typeset(t *testing.T, source string) string {
	t.Helper()
	cmd := exec.Command(harness.Need(t, "groff"), "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=2000n")
	var warnings strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(source), &warnings
	out, err := cmd.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("groff: %v\n%s", err, &warnings)
	}
	return string(out)
}

func TestEveryCommandHasAPageWithItsFlags(t *testing.T) {
	out := t.TempDir()
	if err := write(out, sample); err != nil {
		t.Fatal(err)
	}
	var all strings.Builder
	commands := documented(cli.Commands())
	for _, cmd := range commands {
		source, err := os.ReadFile(filepath.Join(out, "man", "man1", pageName(cmd)+".1"))
		if err != nil {
			t.Fatal(err)
		}
		all.Write(source)
		for _, flags := range []*pflag.FlagSet{cmd.LocalFlags(), cmd.InheritedFlags()} {
			flags.VisitAll(func(flag *pflag.Flag) {
				if strings.Contains(string(source), bold("--"+flag.Name)) == flag.Hidden {
					t.Errorf("%s: --%s is missing, or is shown though hidden", cmd.CommandPath(), flag.Name)
				}
			})
		}
	}
	if pages, _ := os.ReadDir(filepath.Join(out, "man", "man1")); len(pages) != len(commands) {
		t.Errorf("%d commands have %d pages", len(commands), len(pages))
	}
	text := typeset(t, all.String())
	for _, want := range []string{"bulkhead-audit-verify - ", `bulkhead run --profile write "fix it"`, "Bulkhead v1.2.3", "2023-11-14"} {
		if !strings.Contains(text, want) {
			t.Errorf("no page says %q", want)
		}
	}
}

func TestPagesSayNothingOfTheMachineThatMadeThem(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	here, _ := os.Getwd()
	for _, cmd := range documented(cli.Commands()) {
		source := page(cmd, sample)
		for _, fact := range []string{home, here, "default: " + runtime.GOARCH, "default: " + runtime.GOOS} {
			if strings.Contains(source, escape(fact)) {
				t.Errorf("the page of %s holds %q", cmd.CommandPath(), fact)
			}
		}
	}
}

func TestHelpIsNeverMarkup(t *testing.T) {
	lines := []string{".SH FORGED", `'br \fBbold\fR \" comment`, "  ~/a_b *c* <d> `e` ^f --g", "señal → 終"}
	text := typeset(t, page(&cobra.Command{Use: "x", Short: "y", Long: strings.Join(lines, "\n\n")}, sample))
	for _, line := range lines {
		if !strings.Contains(text, line) {
			t.Errorf("%q is not in:\n%s", line, text)
		}
	}
}

func FuzzProse(f *testing.F) {
	f.Add("a\n.so /etc/passwd\n\n\t'b\\\n\r.c")
	f.Fuzz(func(t *testing.T, text string) {
		var r roff
		r.prose(text)
		for line := range strings.Lines(r.String()) {
			if strings.ContainsAny(line[:1], ".'") && !slices.Contains([]string{".PP\n", ".EX\n", ".EE\n"}, line) {
				t.Errorf("%q is a request", line)
			}
		}
	})
}
