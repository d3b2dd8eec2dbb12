package cli

import (
	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/demo"
)

func (c *console) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a scripted model fix a failing test, with no key and no network",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) (err error) {
			c.status, err = demo.Run(c.interruptible(), c.stdout, c.stderr)
			return err
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
}
