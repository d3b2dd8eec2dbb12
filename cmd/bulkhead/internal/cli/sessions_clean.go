package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/storage"
)

func (c *console) deleteCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "delete SESSION...",
		Short: "Delete sessions for good, unless they are in use",
		Args:  takes(1, math.MaxInt),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			// All are found first: a deletion changes what the start of an id fits.
			var sessions []history.Summary
			seen := map[string]bool{}
			for _, typed := range args {
				s, err := history.Find(typed)
				if err != nil {
					return err
				} else if !seen[s.ID] {
					sessions, seen[s.ID] = append(sessions, s), true
				}
			}
			defer c.tidySessionIndex()
			for _, s := range sessions {
				err = errors.Join(err, c.print("Deleted session "+show.Line(s.ID)+".\n", storage.Delete(s)))
			}
			return err
		},
		ValidArgsFunction: completeSessions,
	}
}

func (c *console) pruneCommand() *cobra.Command {
	var dryRun, all bool
	var age time.Duration
	cmd := &cobra.Command{
		Use:     "prune",
		Short:   "Delete this workspace's old sessions, but none that is in use",
		Example: "  bulkhead sessions prune --older-than 2w --all --dry-run",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("older-than") {
				age = c.retention()
			}
			sessions, err := c.ledgers(all)
			if err != nil {
				return err
			}
			pruned, unsent, err := storage.Prune(sessions, age, c.audited().URL != "", dryRun)
			text, size, verb := "", int64(0), "Deleted"
			for _, s := range pruned {
				size += s.Bytes
			}
			if len(pruned) > 0 {
				text = sessionTable(pruned, all)
			}
			if unsent > 0 {
				text += "Kept " + storage.Unsent(unsent) + ".\n"
			}
			if dryRun {
				verb = "Would delete"
			} else if len(pruned) > 0 {
				c.tidySessionIndex()
			}
			return errors.Join(err, c.print(fmt.Sprintf("%s%s %d of %d sessions, %s.\n", text, verb, len(pruned), len(sessions), byteSize(size)), nil))
		},
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	cmd.Flags().Func("older-than", "those last used longer ago than `AGE`, such as 12h, 10d or 2w (default: retention_days, or 30d)", func(value string) (err error) {
		age, err = parseAge(value)
		return err
	})
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only list them")
	cmd.Flags().BoolVar(&all, "all", false, "every workspace's")
	return cmd
}

// parseAge takes days, which need no unit, and weeks as well as what time.ParseDuration does.
func parseAge(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	text = strings.ToLower(strings.TrimSpace(text))
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return age, nil
	}
	number, unit := strings.TrimSuffix(text, "d"), day
	if weeks, ok := strings.CutSuffix(text, "w"); ok {
		number, unit = weeks, 7*day
	}
	// A longer age would wrap round, and prune everything.
	if n, err := strconv.ParseFloat(number, 64); err == nil && n >= 0 && n*float64(unit) < math.MaxInt64 {
		return time.Duration(n * float64(unit)), nil
	}
	return 0, errors.New("use an age such as 90m, 12h, 10d or 2w, of under 290 years")
}

// addCleanup gives the root command --cleanup-storage, which replaces its work.
func (c *console) addCleanup(root *cobra.Command) {
	asked := root.Flags().Bool("cleanup-storage", false, "delete old sessions, and all that is kept for workspaces that are gone")
	otherwise := root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !*asked:
			return otherwise(cmd, args)
		case len(args) > 0:
			return usageError("--cleanup-storage takes no prompt", "Run it by itself.")
		}
		report, err := storage.Clean(c.retention(), c.audited().URL != "")
		if report.Sessions.Count > 0 {
			c.tidySessionIndex()
		}
		return errors.Join(err, c.print(freed(report), nil))
	}
}

func freed(r storage.Report) string {
	var rows [][]string
	var total int64
	add := func(what string, t storage.Tally) {
		if total += t.Bytes; t.Count > 0 {
			rows = append(rows, []string{what, strconv.Itoa(t.Count), byteSize(t.Bytes)})
		}
	}
	add("Old sessions", r.Sessions)
	add("Scratch folders", r.Scratch)
	add("Projects' caches", r.Caches)
	add("Projects' checkpoints and git data", r.Data)
	text := table(rows)
	for _, kept := range r.Kept {
		text += "Kept " + show.Line(kept) + ".\n"
	}
	return text + "Freed " + byteSize(total) + ".\n"
}
