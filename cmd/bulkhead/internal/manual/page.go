package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// edition is what a page's footer says.
type edition struct {
	version string
	date    time.Time
}

// pageName is the command's words, joined by hyphens.
func pageName(cmd *cobra.Command) string { return strings.ReplaceAll(cmd.CommandPath(), " ", "-") }

// page is a command's help in the language of man(7). Help is plain text, so nothing in it is taken for markup.
func page(cmd *cobra.Command, e edition) string {
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()
	var r roff
	fmt.Fprintf(&r, ".TH \"%s\" 1 %s \"Bulkhead %s\" \"Bulkhead Manual\"\n.nh\n.ad l\n",
		escape(strings.ToUpper(pageName(cmd))), e.date.UTC().Format(time.DateOnly), escape(e.version))
	r.section("NAME")
	r.line(pageName(cmd) + " - " + cmd.Short)
	r.section("SYNOPSIS")
	r.line(cmd.UseLine())
	if cmd.HasAvailableSubCommands() {
		r.request("br")
		r.line(cmd.CommandPath() + " COMMAND")
	}
	r.section("DESCRIPTION")
	r.prose(cmp.Or(cmd.Long, cmd.Short+"."))
	if len(cmd.Aliases) > 0 {
		r.request("PP")
		r.line("Also named: " + strings.Join(cmd.Aliases, ", ") + ".")
	}
	if cmd.HasAvailableSubCommands() {
		r.section("COMMANDS")
		for _, sub := range subcommands(cmd) {
			r.entry(reference(sub), sub.Short)
		}
	}
	options(&r, "OPTIONS", cmd.NonInheritedFlags())
	options(&r, "GLOBAL OPTIONS", cmd.InheritedFlags())
	if cmd.Example != "" {
		r.section("EXAMPLES")
		r.prose(cmd.Example)
	}
	r.section("SEE ALSO")
	if cmd.HasParent() {
		fmt.Fprintln(&r, reference(cmd.Parent()))
	} else {
		r.line("The guides to settings, permissions and the sandbox are the docs folder of the source. A release has it in share/doc/bulkhead.")
	}
	return r.String()
}

func reference(cmd *cobra.Command) string { return bold(pageName(cmd)) + "(1)" }

func options(r *roff, title string, flags *pflag.FlagSet) {
	if !flags.HasAvailableFlags() {
		return
	}
	r.section(title)
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		term := bold("--" + flag.Name)
		if flag.Shorthand != "" {
			term = bold("-"+flag.Shorthand) + ", " + term
		}
		value, usage := pflag.UnquoteUsage(flag)
		if value != "" && flag.NoOptDefVal != "" {
			term += "[=" + italic(value) + "]"
		} else if value != "" {
			term += " " + italic(value)
		}
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			usage += " (default: " + flag.DefValue + ")"
		}
		r.entry(term, usage)
	})
}
