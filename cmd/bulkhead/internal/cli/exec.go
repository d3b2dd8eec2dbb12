package cli

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/relay"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

func (c *console) execCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "exec [flags] -- COMMAND [ARGUMENT...]",
		Short: "Run a command of your own in the shell's sandbox",
		Long: "Run a command in the sandbox that the model's commands get, with no model and no approval.\n" +
			"Streams, the terminal, signals and the exit status are passed on.",
		Example: "  bulkhead exec -- go test ./...\n  bulkhead exec -- bash",
		Args:    takes(1, math.MaxInt),
		RunE: func(_ *cobra.Command, argv []string) error {
			for _, arg := range argv {
				if !utf8.ValidString(arg) { // JSON would change it silently
					return usageError(fmt.Sprintf("the argument %q is not UTF-8", arg), "Let a shell inside make it: bulkhead exec -- sh -c '…'")
				}
			}
			client, err := c.connect(api.Owner)
			if err != nil {
				return err
			}
			defer client.Close()
			start := wire.ExecStart{Argv: argv}
			if c.flags.Remote == "" {
				start.Dir = startingFolder(c.flags.Workspace)
			}
			c.status, err = relay.Run(client, start, relay.Streams{Stdin: c.stdin, Stdout: c.stdout, Stderr: c.stderr}, c.logins.watch)
			return err
		},
	}
	cmd.Flags().SetInterspersed(false)
	return cmd
}

// startingFolder is the current folder if that is in the workspace, and otherwise empty.
func startingFolder(workspace string) string {
	root, here := realPath(cmp.Or(workspace, ".")), realPath(".")
	if inside, err := filepath.Rel(root, here); err == nil && root != "" && filepath.IsLocal(inside) {
		return here
	}
	return ""
}

func realPath(path string) string {
	// Links go first, so that ".." is the real parent and not the one that $PWD implies.
	here, err := filepath.Abs(".")
	if err == nil && !filepath.IsAbs(path) {
		path = here + string(filepath.Separator) + path
	}
	resolved, _ := filepath.EvalSymlinks(path) // empty on failure; the supervisor reports a bad workspace
	return resolved
}
