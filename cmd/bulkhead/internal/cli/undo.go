package cli

import "github.com/spf13/cobra"

func (c *console) undoCommand() *cobra.Command {
	return &cobra.Command{Use: "undo", Short: "Put the workspace back as it was before the latest turn"}
}
