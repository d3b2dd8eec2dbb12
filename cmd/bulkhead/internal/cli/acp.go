package cli

import (
	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/acp"
	"bulkhead/supervisor/api"
	"bulkhead/supervisor/api/client"
)

func (c *console) acpCommand() *cobra.Command {
	var setup bool
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Be an editor's agent, over the Agent Client Protocol",
		Long: "Speak the Agent Client Protocol on standard input and output, for Zed, JetBrains, Neovim and others.\n" +
			"Each session works in the folder that the editor names, unless --workspace or --remote gives one.",
		Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			if setup {
				return c.setup(c.interruptible())
			}
			return c.serveEditor()
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().BoolVar(&setup, "setup", false, "do what bulkhead setup does; an editor adds this to sign you in")
	c.flags.addLimits(cmd)
	return cmd
}

func (c *console) serveEditor() error {
	c.awaitProgram("an editor")
	if _, err := c.envFileKeys(); err != nil { // once, for all sessions
		return err
	} else if err := c.takeLogins(false); err != nil { // any terminal is the editor's
		return err
	}
	return acp.Serve(c.interruptible(), acp.Options{
		In: c.stdin, Out: c.stdout, Flags: c.flags.Flags, Workspace: workspaceOf, Logins: c.logins.questions,
		Warn: c.warn, Connect: func(flags api.Flags) (acp.Supervisor, func(), error) { return c.connectFor(api.Owner, flags, c.warn) },
	})
}

// connectFor is connect for one of several sessions, each with a workspace of its own.
func (c *console) connectFor(role api.Role, flags api.Flags, unheard func(string)) (_ *client.Client, release func(), _ error) {
	own := *c
	own.flags.Flags = flags
	own.occupy()
	release = func() { _ = own.occupied.Close() } // it may be nil
	supervisor, err := own.startSupervisor(role, flags, c.stderr, unheard)
	if err != nil {
		release()
		return nil, nil, err
	}
	return supervisor, release, nil
}
