package cli

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api"
)

const (
	// longestPause bounds each wait of a replay, before it is sped up.
	longestPause = 5 * time.Second
	minutes      = "2006-01-02 15:04"
)

func (c *console) showSessionCommand() *cobra.Command {
	var asJSON, full bool
	cmd := &cobra.Command{
		Use:   "show SESSION",
		Short: "Print a session's prompts, calls and answers",
		Args:  takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if asJSON {
				return history.Export(args[0], "json", c.stdout)
			}
			return c.play(cmd.Context(), args[0], full, func(time.Duration) time.Duration { return 0 })
		},
		ValidArgsFunction: firstArgument(completeSessions),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object, as export does")
	cmd.Flags().BoolVar(&full, "full", false, "add the reasoning, and all that the tools returned")
	return cmd
}

func (c *console) replayCommand() *cobra.Command {
	var speed float64
	var full bool
	cmd := &cobra.Command{
		Use:   "replay SESSION",
		Short: "Show a session at its own pace, sped up; nothing is run",
		Args:  takes(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			if !(speed >= 0.01) { // NaN too
				return usageError("--speed must be at least 0.01", "1 is the original pace, and 10 is ten times as fast.")
			}
			return c.play(c.interruptible(), args[0], full, func(gap time.Duration) time.Duration {
				return time.Duration(float64(min(gap, longestPause)) / speed)
			})
		},
		ValidArgsFunction: firstArgument(completeSessions),
	}
	cmd.Flags().Float64Var(&speed, "speed", 4, "play `N` times as fast as the original")
	cmd.Flags().BoolVar(&full, "full", false, "add the reasoning, and all that the tools returned")
	return cmd
}

// play prints a session. pace turns the time between two records into a wait.
func (c *console) play(ctx context.Context, id string, full bool, pace func(time.Duration) time.Duration) error {
	s, moments, err := history.Read(id)
	if err != nil {
		return err
	}
	t := transcript{style: tty.Style(c.stdout), session: s, full: full, calls: map[string]api.Call{}, crew: show.Crew{}}
	if err := c.print(t.heading(), nil); err != nil {
		return err
	}
	var wait time.Duration
	for i, m := range moments {
		wait += pace(m.Time.Sub(moments[max(0, i-1)].Time))
		pieces := []string{t.show(m.Event)}
		if pieces[0] == "" {
			continue
		} else if m.Type == api.EventText && wait > 0 { // an answer took that long to stream
			pieces = strings.SplitAfter(pieces[0], " ")
		}
		began := time.Now()
		for n, piece := range pieces {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(time.Until(began.Add(wait / time.Duration(len(pieces)) * time.Duration(n+1)))):
			}
			if err := c.print(piece, nil); err != nil {
				return err
			}
		}
		wait = 0
	}
	return nil
}

// title says what a ledger is about, and marks one that is no conversation.
func title(s history.Summary) string {
	switch {
	case s.Problem != "":
		return "[unreadable] " + s.Problem
	case !s.Conversation:
		return "[command] " + strings.Join(s.Command, " ")
	}
	return onServer(s.Server) + cmp.Or(s.Name, strings.Join(strings.Fields(s.Prompt), " "))
}

// onServer marks what is another server's.
func onServer(name string) string {
	if name == "" {
		return ""
	}
	return "[on " + name + "] "
}

func sessionTable(sessions []history.Summary, withWorkspace bool) string {
	rows := [][]string{{"ID", "LAST USED", "SIZE", "NAME OR FIRST PROMPT"}}
	if withWorkspace {
		rows[0] = []string{"ID", "LAST USED", "SIZE", "WORKSPACE", "NAME OR FIRST PROMPT"}
	}
	for _, s := range sessions {
		row := []string{s.ID, s.Updated.Local().Format(minutes), byteSize(s.Bytes)}
		if withWorkspace {
			row = append(row, s.Workspace)
		}
		rows = append(rows, append(row, show.Clip(show.Line(title(s)), 72)))
	}
	return table(rows)
}
