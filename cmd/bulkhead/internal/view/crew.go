package view

import (
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// Subagent is the live rows of one that is at work. Its latest call has a row unless brief is set.
func (v View) Subagent(s show.Subagent, elapsed time.Duration, brief bool) []string {
	out := v.headline(v.mark(theme.Accent, "◦ ", "Running: "), Call{Call: s.Call}, v.tally(s).Join(v.took(elapsed)))
	if s.Latest == nil || brief {
		return out
	}
	latest := show.Clip(show.Line(s.Latest.Tool)+" "+show.Subject(*s.Latest, v.root()), 2000)
	return append(out, v.row(v.mark(theme.Quiet, "  ↳ ", "  Latest: ").Add(theme.Quiet, latest))...)
}

func (v View) tally(s show.Subagent) line {
	parts := s.Tally()
	if v.Width > 0 && v.Width < 60 {
		parts = parts[:1]
	}
	return text(theme.Quiet, v.separator()+strings.Join(parts, v.separator()))
}

// Tasks is the task list, or the part of it that changed.
func (v View) Tasks(list show.TaskList) []string {
	if len(list.Rows) == 0 {
		return nil
	}
	out := v.row(v.mark(theme.Accent, "• ", "").Add(theme.Strong, "Tasks").Add(theme.Quiet, " "+list.Progress))
	for _, task := range list.Rows {
		lead, role := v.mark(theme.Quiet, "  ○ ", "To do: "), theme.Plain
		switch task.State {
		case relayed.TaskActive:
			lead, role = v.mark(theme.Accent, "  ▸ ", "In progress: "), theme.Strong
		case relayed.TaskDone:
			lead, role = v.mark(theme.Good, "  ✓ ", "Done: "), theme.Quiet
		}
		out = append(out, v.hang(lead, text(role, task.Text).Add(theme.Quiet, task.Waits))...)
	}
	return out
}

// ActiveTask is the live line for the first task that is in progress, if one is.
func (v View) ActiveTask(list show.TaskList) []string {
	for _, task := range list.Rows {
		if task.State == relayed.TaskActive {
			return v.row(v.mark(theme.Accent, "  ▸ ", "In progress: ").Add(theme.Quiet, list.Progress+v.separator()).Add(0, task.Text))
		}
	}
	return nil
}

// News is what the agent tells the user beside the model's answer.
func (v View) News(e api.Event) []string {
	switch words, grave := show.News(e); {
	case words == "":
		return nil
	case grave:
		return v.hang(v.mark(theme.Caution, "↻ ", ""), text(theme.Caution, words))
	default:
		return v.hang(v.mark(theme.Accent, "◇ ", ""), text(theme.Quiet, words))
	}
}
