package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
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

// transcript turns a saved session's events into text.
type transcript struct {
	style   show.Style
	session history.Summary
	full    bool
	calls   map[string]api.Call
	crew    show.Crew
	tasks   []relayed.Task
}

func (t *transcript) heading() string {
	s := t.session
	heading := t.style.Note(fmt.Sprintf("session %s · %s · %s", s.ID, s.Started.Local().Format(minutes), s.Workspace))
	if s.Name != "" || !s.Conversation {
		heading += t.style.Note(title(s))
	}
	if s.Parent != "" {
		heading += t.style.Note("forked from " + s.Parent)
	}
	return heading
}

func (t *transcript) show(e api.Event) string {
	if ended := t.crew.Hear(e); ended != nil {
		return t.words(e) + t.style.Returned(*ended)
	}
	return t.words(e)
}

func (t *transcript) words(e api.Event) string {
	switch e.Type {
	case api.EventMode:
		return t.style.Note("mode: " + e.Text)
	case api.EventNews:
		return t.style.News(e)
	case api.EventBoard:
		before := t.tasks
		t.tasks = show.BoardIn(e).Tasks
		return t.style.Tasks(show.Tasks(before, t.tasks))
	case history.EventPrompt:
		return "\n" + prefixed("> ", e.Text) + "\n"
	case history.EventNote:
		return t.style.Note(e.Text)
	case api.EventText:
		return show.Prose(strings.TrimSpace(e.Text)) + "\n"
	case api.EventReasoning:
		if t.full {
			return prefixed("  · ", e.Text)
		}
	case api.EventCall:
		if t.calls[e.Call.ID] = *e.Call; t.full || !show.Routine(*e.Call) {
			return t.style.Call(*e.Call, cmp.Or(t.session.RemoteDir, t.session.Workspace))
		}
	case api.EventResult:
		var images string
		if e.Result.Images > 0 {
			images = prefixed("  · ", show.Images(*e.Result))
		}
		if call := t.calls[e.Call.ID]; t.full || call.Auto {
			return prefixed("  │ ", e.Result.Text) + images
		} else if e.Result.IsError && call.Verdict == "allow" && !show.Routine(call) {
			return t.style.Failure(call, *e.Result, cmp.Or(t.session.RemoteDir, t.session.Workspace), true) + images
		}
		return images
	case api.EventDone:
		closing := t.style.Unverified(e.Done.Unverified)
		if e.Done.Usage.Requests > 0 || e.Done.Stop != wire.StopDone { // a command such as /context asks the model nothing
			closing += t.style.Closing(t.session.ID, e.Done.Usage)
		}
		if e.Done.Stop != wire.StopDone {
			return t.style.Note("the turn ended early: "+e.Done.Reason) + closing
		}
		return closing
	}
	return ""
}

func prefixed(prefix, text string) string {
	return prefix + strings.ReplaceAll(show.Prose(strings.TrimRight(text, "\r\n")), "\n", "\n"+prefix) + "\n"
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
