package cli

import (
	"errors"
	"os/exec"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/headless"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
)

// sandboxCommand is what only Windows needs.
func (c *console) sandboxCommand() *cobra.Command {
	return group("sandbox", "Look after what sandboxes leave behind, on Windows only", &cobra.Command{
		Use:   "clean",
		Short: "Remove the access entries and AppContainer profiles of sessions that have ended",
		Long:  "Remove the access entries and AppContainer profiles of sessions that have ended. Those of running sessions stay.\nThis happens by itself when a session ends, and when the next one starts.",
		Args:  takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			cache, cacheErr := desktop.CacheDir()
			worker, workerErr := api.Program("bulkhead-worker")
			if err := errors.Join(cacheErr, workerErr); err != nil {
				return err
			}
			cmd := &exec.Cmd{Path: worker, Args: []string{worker, sandbox.SweepRole, cache}, Env: []string{}, Stdout: c.stdout, Stderr: c.stderr}
			err := cmd.Run()
			if _, said := errors.AsType[*exec.ExitError](err); said {
				c.status, err = headless.ExitFailed, nil
			}
			return err
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	})
}
