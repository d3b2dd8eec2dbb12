package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func helpHint(cmd *cobra.Command) string { return "See `" + cmd.CommandPath() + " --help`." }

func flagError(cmd *cobra.Command, err error) error {
	lines := []string{err.Error()}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		typed := unknown.GetSpecifiedName()
		cmd.Flags().VisitAll(func(flag *pflag.Flag) {
			if len(typed) > 2 && len(lines) == 1 && (nearMiss(typed, flag.Name) || strings.HasPrefix(flag.Name, typed)) {
				lines = append(lines, "Did you mean --"+flag.Name+"?")
			}
		})
	}
	return usageError(append(lines, helpHint(cmd))...)
}

// takes checks the number of a command's arguments.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		usage := "Usage: " + cmd.UseLine()
		switch {
		case len(args) < least:
			return usageError("an argument is missing", usage)
		case len(args) > most:
			return usageError(fmt.Sprintf("unexpected argument %q", args[most]), usage)
		}
		return nil
	}
}

func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short}
	cmd.AddCommand(commands...)
	needSubcommand(cmd)
	return cmd
}

// needSubcommand makes a missing or unknown subcommand an error. By itself cobra prints help and exits 0.
func needSubcommand(cmd *cobra.Command) {
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		problem := fmt.Sprintf("`%s` needs a subcommand", cmd.CommandPath())
		if len(args) > 0 {
			problem = fmt.Sprintf("`%s` has no subcommand %q", cmd.CommandPath(), args[0])
		}
		return usageError(problem, "It has: "+strings.Join(subcommands(cmd), ", ")+".")
	}
}

func subcommands(cmd *cobra.Command) (names []string) {
	for _, sub := range cmd.Commands() {
		names = append(names, sub.Name())
	}
	return names
}

// notMistyped keeps a slip of the finger from going to a model as a prompt.
func notMistyped(root *cobra.Command, args []string) error {
	if len(args) == 0 || root.ArgsLenAtDash() == 0 {
		return nil
	}
	meant := ""
	if len(args) == 1 && nearMiss(args[0], "version") {
		meant = "--version"
	}
	for _, cmd := range root.Commands() {
		if nearMiss(args[0], cmd.Name()) && (len(args) == 1 || root.ArgsLenAtDash() == 1 || slices.Contains(subcommands(cmd), args[1])) {
			meant = cmd.Name()
		}
	}
	if meant == "" {
		return nil
	}
	return usageError(fmt.Sprintf("unknown command %q", args[0]), "Did you mean `bulkhead "+meant+"`?",
		"To send it as a prompt, use `bulkhead run`.")
}

// nearMiss reports whether typed is name, but for letter case and one letter
// that is added, dropped, changed or swapped with the next.
func nearMiss(typed, name string) bool {
	a, b := strings.ToLower(typed), name
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
