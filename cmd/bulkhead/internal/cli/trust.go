package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api"
)

func (c *console) trustCommand() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Review and trust the project's settings",
		Long: "Whatever in .bulkhead/config.toml would widen anything waits until you trust that exact content.\n" +
			"This shows what waits, and asks. Any later change to the file needs your trust again.",
		Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error { return c.trust(yes) },

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "trust without asking")
	return cmd
}

func (c *console) trust(yes bool) error {
	client, err := c.connect(api.Owner)
	if err != nil {
		return err
	}
	defer client.Close()
	c.openTerminal()
	ctx := c.interruptible()
	event, err := c.request(ctx, client, api.Request{Trust: new("")}, api.EventProject)
	if err != nil {
		return err
	}
	project := *event.Project
	if len(project.Waiting) == 0 {
		return c.print("Nothing in "+show.Line(project.Path)+" waits for your trust.\n", nil)
	}
	if err := c.confirm(ctx, project, yes); err != nil {
		return err
	}
	// The hash is that of what was shown, so a file that changed meanwhile is not trusted.
	if _, err := c.request(ctx, client, api.Request{Trust: &project.Hash}, api.EventProject); err != nil {
		return err
	}
	return c.print("Trusted, until the file changes.\n", nil)
}

func (c *console) confirm(ctx context.Context, project api.ProjectSettings, yes bool) error {
	if yes || c.terminal == nil {
		if err := c.print(tty.Style(c.stdout).Waiting(project), nil); err != nil || yes {
			return err
		}
		return errors.New("nothing was trusted, since there is no terminal to ask on\nTo trust what is listed, run `bulkhead trust --yes`.")
	}
	if trusted, _ := c.terminal.Trust(ctx, project); trusted { // a failure is a no
		return nil
	}
	return errors.Join(errors.New("nothing was trusted"), ctx.Err())
}
