package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/cmd/bulkhead/internal/tui"
	"bulkhead/cmd/bulkhead/internal/wizard"
	"bulkhead/supervisor/api"
	"bulkhead/workers/config"
	"bulkhead/workers/sdk/wire"
)

// addLook adds the flags of the terminal interface.
func (f *flags) addLook(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringVar(&f.look.Theme, "theme", "", "the colours: `"+strings.Join(theme.Names(), "|")+"` (default auto)")
	set.BoolVar(&f.look.Minimal, "minimal", false, "show less: no banner, no animation, no output of calls that went well")
	set.BoolVar(&f.look.Accessible, "accessible", false, "plain lines that are never redrawn, for screen readers")
	_ = cmd.RegisterFlagCompletionFunc("theme", cobra.FixedCompletions(theme.Names(), cobra.ShellCompDirectiveNoFileComp)) // the flag is there
}

// converse opens the terminal interface, or acts like run where there is no terminal or a script is meant to read the output.
func (c *console) converse(cmd *cobra.Command, args []string) error {
	if !tty.Is(c.stdin) || !tty.Is(c.stdout) || cmd.Flags().Changed("output") || slices.Contains(args, "-") {
		return c.run(cmd, args)
	}
	look := c.flags.look
	look.Theme = cmp.Or(look.Theme, userSetting("theme"))
	look.NoColor, look.Dumb = os.Getenv("NO_COLOR") != "", os.Getenv("TERM") == "dumb"
	if _, err := theme.Named(look.Theme); err != nil {
		return usageError(err.Error())
	}
	c.occupy()
	if err := c.takeLogins(true); err != nil {
		return err
	}
	open := c.flags.open
	open.Recent = open == api.Open{} && !c.flags.fresh
	// What a session says as it closes waits until the terminal is free.
	unheard := make(chan string, 64)
	err := tui.Run(tui.Options{
		In: c.stdin, Out: c.stdout, Version: wire.Build(), Flags: c.flags.Flags, Open: open, Look: look,
		Prompt: strings.ToValidUTF8(strings.TrimSpace(strings.Join(args, " ")), "\uFFFD"),
		Goal:   c.flags.goal, ModeGiven: c.flags.Mode+os.Getenv("BULKHEAD_MODE")+userSetting("mode") != "",
		Connect: func(flags api.Flags, stderr *os.File) (tui.Supervisor, error) {
			return c.startSupervisor(api.Owner, flags, stderr, func(warning string) {
				select {
				case unheard <- warning:
				default:
				}
			})
		},
		Logins: c.logins.questions, StopLogins: c.logins.close, Outside: c.outside, NoOutside: func() error { return turnedOff(config.Outside) },
		NeedsSetup: wizard.Needed, Setup: c.setup,
		SaveTheme: func(name string) error { return setUserSetting("theme", name) },
	})
	for len(unheard) > 0 {
		c.warn(<-unheard)
	}
	if signal, ok := errors.AsType[tui.Signal](err); ok {
		c.status = 128 + int(signal.Signal)
		return nil
	}
	return err
}
