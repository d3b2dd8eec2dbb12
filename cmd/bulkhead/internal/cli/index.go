package cli

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/remote"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

func (c *console) indexCommand() *cobra.Command {
	var rebuild, asJSON bool
	cmd := &cobra.Command{
		Use:   "index",
		Short: "Index the workspace and your documents, for knowledge_search",
		Long: "Index the workspace and the folders in the `documents` setting, for the model's knowledge_search.\n" +
			"Only what has changed is read, and an interrupted run keeps what it has done. Hidden and ignored files are left out.\n" +
			"With `embedding_model` set, the text of the files goes to that model's provider.",
		Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			done, err := c.index(rebuild)
			if err != nil {
				return err
			} else if asJSON {
				return c.print(show.JSON(done, "  "))
			}
			text := fmt.Sprintf("Indexed %d of %d files (%s); %d removed", done.Indexed, done.Files, byteSize(done.Bytes), done.Removed)
			if done.Embedded > 0 {
				text += fmt.Sprintf("; passages embedded: %d", done.Embedded)
			}
			return c.print(text+".\n", nil)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "drop this workspace's index and that of sessions first; memory is kept")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	return cmd
}

func (c *console) index(rebuild bool) (progress relayed.IndexProgress, _ error) {
	supervisor, err := c.connect(api.Owner)
	if err != nil {
		return progress, err
	}
	defer supervisor.Close()
	ctx, meter := c.interruptible(), c.newMeter()
	// Until the project's settings are trusted, its documents are not indexed.
	if event, err := c.request(ctx, supervisor, api.Request{Trust: new("")}, api.EventProject); err != nil {
		return progress, err
	} else if len(event.Project.Waiting) > 0 {
		c.warn("some of the project's settings are not in force\n`bulkhead trust` shows them.")
	}
	var warnings []string
	for service, step := relayed.ServiceIndex, (&relayed.IndexStep{Rebuild: rebuild}); step != nil; service, step = relayed.ServiceIndexMore, progress.Next {
		progress, err = askStore[relayed.IndexProgress](ctx, c, supervisor, service, step)
		if meter.clear(); err != nil {
			return progress, err
		}
		for _, warning := range progress.Warnings {
			c.warn(warning)
		}
		if warnings = append(warnings, progress.Warnings...); progress.Next != nil {
			meter.show(fmt.Sprintf("Indexing: %d of %d files, %s", progress.Indexed, progress.Changed, byteSize(progress.Bytes)))
		}
	}
	progress.Warnings = warnings
	return progress, nil
}

// meter shows progress on standard error: in place on a terminal, and elsewhere as a line now and then.
type meter struct {
	screen *remote.Stderr
	next   time.Time
}

func (c *console) newMeter() *meter {
	return &meter{screen: &remote.Stderr{File: c.stderr, Redraw: tty.Redraws(c.stderr) && !c.flags.debug}}
}

func (m *meter) show(text string) {
	if !m.screen.Status(text) && !time.Now().Before(m.next) {
		m.screen.Lines(text + "\n")
		m.next = time.Now().Add(5 * time.Second)
	}
}

func (m *meter) clear() { m.screen.Lines("") }
