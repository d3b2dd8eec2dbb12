package cli

import (
	"context"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/demo"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/cmd/bulkhead/internal/wizard"
)

func (c *console) setupCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "setup",
		Aliases: []string{"init"},
		Short:   "Choose a provider and a model",
		Long: "Find a key in the environment or a model server on this machine, or ask for one, and save the choice.\n" +
			"OLLAMA_HOST says where Ollama is. BULKHEAD_LOCAL_SERVERS lists addresses to try in place of the usual ports, or is `none`.",
		Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error { return c.setup(c.interruptible()) },

		ValidArgsFunction: cobra.NoFileCompletions,
	}
}

// setup returns nil once a choice is saved, and context.Canceled if the user leaves.
func (c *console) setup(ctx context.Context) error {
	if !tty.Is(c.stdin) {
		return usageError("setup asks questions, and there is no terminal to answer on",
			"Export a key such as ANTHROPIC_API_KEY, or store one: bulkhead login anthropic < FILE",
			"For a server of your own, use `bulkhead config set` with provider, base_url and model.",
			"`bulkhead demo` runs with no key.")
	}
	w, err := c.wizard()
	if err != nil {
		return err
	}
	return w.Setup(ctx, func(ctx context.Context) error {
		_, err := demo.Run(ctx, c.stdout, c.stderr)
		return err
	})
}

func (c *console) wizard() (*wizard.Wizard, error) {
	w, err := wizard.New(wizard.Dialog{In: c.stdin, Out: c.stderr}, c.flags.Flags)
	if err == nil {
		w.Given, err = c.envFileKeys()
	}
	return w, err
}
