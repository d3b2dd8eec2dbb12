package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/headless"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api"
)

func (c *console) runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [PROMPT]",
		Short: "Do one task, and print the answer",
		Long: "Do one task. The answer goes to standard output, and progress to standard error.\n" +
			"Piped input is added to the prompt; end with - to wait for it however long it takes.\n\n" +
			"Exit status: 0 done, 1 failed, 2 bad usage or settings, 3 done but a call was refused,\n" +
			"4 at a limit or stuck, 130 interrupted.",
		Example: "  bulkhead run --profile write \"make the tests pass\"\n  git diff | bulkhead run --output json \"review this\"",
		Args:    cobra.ArbitraryArgs,
		RunE:    c.run,

		ValidArgsFunction: cobra.NoFileCompletions,
	}
	c.flags.addRun(cmd)
	return cmd
}

func (c *console) run(_ *cobra.Command, args []string) error {
	role := api.Caller
	if c.openTerminal(); c.terminal != nil {
		role = api.Owner
	}
	client, err := c.connect(role)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx := c.interruptible()

	input := promptInput{from: c.stdin, typed: tty.Is(c.stdin), patience: 10 * time.Second, warn: c.warn,
		say: func(text string) { fmt.Fprint(c.stderr, text) }}
	if tty.Is(c.stderr) { // a person is told of the wait, and can end it
		input.patience = 5 * time.Minute
	}
	if c.terminal != nil {
		input.pending = c.terminal.Pending
	}
	if len(args) == 0 && c.flags.goal != "" {
		args = []string{c.flags.goal}
	}
	prompt, err := input.prompt(ctx, args)
	if err != nil {
		return err
	}
	c.status = headless.Run(ctx, client, c.flags.open, prompt, c.runOptions())
	return nil
}

func (c *console) runOptions() headless.Options {
	o := headless.Options{
		NoWrite: func() bool { return policyInForce().BarsWrite() },
		Format:  c.flags.output, Stdout: c.stdout, Stderr: c.stderr,
		Goal:     c.flags.goal,
		Style:    c.style,
		Remote:   c.logins.watch,
		Terminal: tty.Is(c.stderr),
		Redraw:   tty.Redraws(c.stderr) && !c.flags.debug,
	}
	if info, err := c.stdout.Stat(); err == nil && info.Mode().IsRegular() {
		o.Destination = headless.File
	} else if tty.Is(c.stdout) {
		o.Destination = headless.Screen
	}
	if c.terminal != nil {
		o.Asker = c.terminal
	}
	return o
}
