package cli

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/headless"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api"
)

func (c *console) undoCommand() *cobra.Command {
	var r api.Undo
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "undo [PATH]",
		Short: "Put the workspace back as it was before the latest turn",
		Long: "Put the workspace back as it was before its latest turn that changed it. Repeat it to go further back.\n" +
			"With a PATH, undo only the latest edit of that file. Your own later edits are not overwritten unasked.",
		Example: "  bulkhead undo\n  bulkhead undo --redo\n  bulkhead undo src/main.go\n  bulkhead undo --diff",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case r.Force && r.Keep:
				return usageError("--force and --keep contradict each other")
			case r.List && (len(args) > 0 || r.Redo || r.Diff || r.Force || r.Keep || r.Checkpoint != 0):
				return usageError("--list goes only with --json")
			case cmd.Flags().Changed("checkpoint") && (r.Checkpoint < 1 || r.Redo):
				return usageError("--checkpoint takes a number from --list, and does not go with --redo")
			case len(args) == 0:
			case args[0] == "":
				return usageError("the path is empty", "Leave it out to undo the whole turn.")
			case r.Redo || r.Diff || r.Checkpoint != 0:
				r.Files = map[string][]int{c.locate(args[0]): nil}
			default:
				r.Edit = c.locate(args[0])
			}
			return c.undo(r, asJSON)
		},
	}
	f := cmd.Flags()
	f.BoolVar(&r.Redo, "redo", false, "take back the latest undo")
	f.BoolVar(&r.List, "list", false, "list the checkpoints, newest first")
	f.BoolVar(&r.Diff, "diff", false, "show what the turn changed, and change nothing")
	f.IntVar(&r.Checkpoint, "checkpoint", 0, "use the step with this `number`, and not the latest")
	f.BoolVarP(&r.DryRun, "dry-run", "n", false, "say what would be done, and change nothing")
	f.BoolVarP(&r.Force, "force", "f", false, "overwrite later edits; --redo brings them back")
	f.BoolVar(&r.Keep, "keep", false, "leave later edits, and count the turn as undone")
	f.BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

// locate starts a relative path at the current folder, or at the workspace if that was named and lies elsewhere.
func (c *console) locate(path string) string {
	if c.flags.Remote != "" { // the checkpoint worker there starts it at the workspace
		if !utf8.ValidString(path) {
			return strconv.Quote(path)
		}
		return path
	}
	real := func(path string) string {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		return path
	}
	here, _ := os.Getwd() // the supervisor reports a folder that is gone
	workspace, _ := filepath.Abs(c.flags.Workspace)
	if !filepath.IsAbs(path) {
		base := real(workspace)
		if rel, err := filepath.Rel(base, filepath.Join(real(here), path)); err == nil && filepath.IsLocal(rel) {
			base = real(here)
		}
		path = filepath.Join(base, path)
	}
	if path = filepath.Join(real(filepath.Dir(filepath.Clean(path))), filepath.Base(path)); !utf8.ValidString(path) {
		return strconv.Quote(path)
	}
	return path
}

func (c *console) undo(r api.Undo, asJSON bool) error {
	client, err := c.connect(api.Owner)
	if err != nil {
		return err
	}
	defer client.Close()
	c.openTerminal()
	ctx := c.interruptible()
	if c.terminal != nil && !r.List && !r.Diff && !r.DryRun && !r.Force && !r.Keep {
		trial := r
		trial.DryRun = true
		event, err := c.request(ctx, client, api.Request{Undo: &trial}, api.EventUndo)
		if err != nil {
			return err
		}
		if planned := *event.Undo; planned.Conflicts > 0 {
			if r.Force, r.Keep, _ = c.terminal.Overwrite(ctx, planned); !r.Force && !r.Keep { // a failure is a no
				return errors.Join(errors.New("nothing was changed"), ctx.Err())
			}
		}
	}
	event, err := c.request(ctx, client, api.Request{Undo: &r}, api.EventUndo)
	if err != nil {
		return err
	}
	report, style := *event.Undo, tty.Style(c.stdout)
	switch {
	case asJSON:
		err = c.print(show.JSON(report, "  "))
	case r.List:
		err = c.print(style.Checkpoints(report.Checkpoints), nil)
	case r.Diff:
		err = c.print(style.Diff(report.Changes), nil)
	default:
		err = c.print(style.Undo(report, r.DryRun), nil)
	}
	if err != nil || !report.Unfinished || r.DryRun {
		return err
	}
	message := "not everything was put back"
	if report.Conflicts > 0 && !r.Force && !r.Keep {
		message = "files with later edits were left as they are\nRepeat this with --force to overwrite them, which can be taken back too, or with --keep to leave them and go on."
	}
	c.status = headless.ExitFailed
	_, err = c.stderr.WriteString(tty.Style(c.stderr).Error(message))
	return err
}
