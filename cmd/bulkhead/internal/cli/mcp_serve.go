package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/mcpserve"
	"bulkhead/cmd/bulkhead/internal/remote"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api"
)

func (c *console) mcpServeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Offer the sandboxed tools to another agent",
		Long: "Be an MCP server on standard input and output, with Bulkhead's tools, policy, hooks and ledger. It needs no model and no key.\n" +
			"The other agent can call, and never approve: a call that would ask is refused, with the flag that would allow it.",
		Example: "  claude mcp add bulkhead -- bulkhead mcp serve --profile write",
		Args:    takes(0, 0),
		RunE:    func(*cobra.Command, []string) error { return c.serveMCP() },

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().StringSliceVar(&c.flags.Tools, "tools", nil, "offer only these tools and toolsets, as a `LIST` with commas")
	return cmd
}

func (c *console) serveMCP() error {
	c.awaitProgram("an MCP client")
	in, err := mcpserve.Greeted(c.stdin)
	if err != nil {
		return usageError(err.Error())
	}
	if err := c.takeLogins(false); err != nil {
		return err
	} else if c.flags.Remote != "" { // any terminal is the other agent's, so ssh's questions are not asked there
		c.logins.watch = remote.NewWatch(context.Background(), c.flags.target.Host, nil, c.logins.questions, c.style)
	}
	client, err := c.connect(api.Caller)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx := c.interruptible()
	opened, err := c.request(ctx, client, api.Request{Open: &api.Open{Bare: true}}, api.EventSession)
	if err != nil {
		return err
	}
	return mcpserve.Serve(ctx, client, *opened.Session, mcpserve.Options{
		In: in, Out: c.stdout, Log: &remote.Stderr{File: c.stderr}, Style: c.style(), Remote: c.logins.watch,
	})
}

// awaitProgram tells a person who typed a command that is meant to be started by a program.
func (c *console) awaitProgram(which string) {
	if tty.Is(c.stdin) {
		fmt.Fprint(c.stderr, c.style().Note("This command waits for "+which+" on standard input. Ctrl-C leaves."))
	}
}
