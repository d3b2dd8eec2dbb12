package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/servers"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api/client"
)

func (c *console) mcpTrustCommand(k servers.Kind) *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "trust NAME",
		Short: "Review and accept a change in what a " + k.Short + " offers",
		Long: "A server whose tools or prompts no longer read as they first did is not used.\n" +
			"This starts it, shows what differs, and asks. Exactly what is shown is accepted.",
		Args: takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			c.openTerminal()
			return c.trustServer(k, args[0], yes, false)
		},
		ValidArgsFunction: firstArgument(completeServers(k)),
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "trust without asking")
	return cmd
}

// trustServer goes round again once a plugin's program is repinned, since a supervisor reads its settings only once.
func (c *console) trustServer(k servers.Kind, name string, yes, repinned bool) error {
	var again bool
	err := c.withServers(k, func(ctx context.Context, supervisor *client.Client, all []servers.Server) error {
		s, err := k.Find(all, name)
		if err == nil && k == servers.Plugins() && !repinned {
			again, err = c.acceptProgram(ctx, s, yes)
		}
		if err != nil || again {
			return err
		} else if _, err := c.startServer(ctx, supervisor, s); err == nil && !repinned {
			return c.print("Nothing of "+s.Name+" waits for your trust.\n", nil)
		} else if !s.Pin.Changed() {
			return err
		}
		return c.acceptChange(ctx, s.Name, s.Pin, yes)
	})
	if again && err == nil {
		return c.trustServer(k, name, yes, true)
	}
	return err
}

// acceptChange shows the offer that waits in a pin, and asks.
func (c *console) acceptChange(ctx context.Context, name string, pin servers.Pin, yes bool) error {
	change, err := pin.Change()
	if err == nil {
		err = c.agree(ctx, tty.Style(c.stdout).Changed("What "+name+" offers has changed:", change.Diff), "Trust exactly this?", yes)
	}
	if err == nil {
		err = change.Accept()
	}
	return c.print("Trusted. Sessions that start from now on use it.\n", err)
}

// agree returns nil if the user has seen the card, and says yes.
func (c *console) agree(ctx context.Context, card, question string, yes bool) error {
	if yes || c.terminal == nil {
		if err := c.print(card, nil); err != nil || yes {
			return err
		}
		return errors.New("nothing was changed, since there is no terminal to ask on\nTo accept what is shown, add --yes.")
	} else if agreed, _ := c.terminal.Agree(ctx, card, question); agreed { // a failure is a no
		return nil
	}
	return errors.Join(errors.New("nothing was changed"), ctx.Err())
}
