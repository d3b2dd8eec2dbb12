package view

import (
	"fmt"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/workers/sdk/wire"
)

// Banner opens a session. In every theme it announces a weak sandbox, with its gaps.
func (v View) Banner(version string) (out []string) {
	s := v.Session
	if !v.Theme.Minimal {
		out = v.hang(nil, text(theme.Strong|theme.Accent, "Bulkhead").Add(theme.Quiet, strings.TrimRight(" "+show.Line(version), " ")).
			Add(theme.Quiet, v.separator()).Add(0, show.Line(s.Workspace)))
		out = append(out, v.Note("/help for commands, @ for files, ! for a shell command")...)
	}
	if s.Resumed {
		out = append(out, v.Note(strings.TrimSpace("Resumed session "+show.Line(s.ID)+" "+show.Line(s.Name)))...)
	}
	if weakness := show.Weakness(s.Sandbox); weakness != "" {
		out = append(out, v.Warning(weakness)...)
	}
	return out
}

// Prompt is what the user sent, and the names of what went with it.
func (v View) Prompt(prompt string, attachments ...string) []string {
	out := v.prose(v.mark(theme.Strong|theme.Accent, "› ", "You: "), theme.Strong, prompt)
	for _, name := range attachments {
		out = append(out, v.row(v.mark(theme.Quiet, "  + ", "Attached: ").Add(theme.Quiet, show.Line(name)))...)
	}
	return out
}

// Queued lists the messages that wait for the turn to end.
func (v View) Queued(messages []string) (out []string) {
	const most = 3
	for _, message := range messages[:min(len(messages), most)] {
		out = append(out, v.row(v.mark(theme.Quiet, "  ↳ queued: ", "Queued: ").Add(theme.Italic, gist(message)))...)
	}
	if more := len(messages) - most; more > 0 {
		out = append(out, v.row(text(theme.Quiet, fmt.Sprintf("    and %d more", more)))...)
	}
	return out
}

// gist is the start of a text, on one safe line.
func gist(unsafe string) string {
	const most = 600
	if len(unsafe) > most {
		unsafe = strings.ToValidUTF8(unsafe[:most], "") + "…"
	}
	return show.Prose(strings.Join(strings.Fields(unsafe), " "))
}

// Thinking is the live line for reasoning that is still arriving.
func (v View) Thinking(reasoning string) []string {
	l := v.mark(theme.Quiet, "∴ ", "").Add(theme.Quiet, "Thinking")
	if last, _ := lastLines(reasoning, 1); last != nil && !v.Theme.Accessible {
		l = l.Add(theme.Quiet|theme.Italic, ": "+gist(strings.Trim(last[0], "*# ")))
	}
	return v.row(l)
}

// Reasoning is finished reasoning: one line, or all of it. A took of zero is not shown.
func (v View) Reasoning(reasoning string, took time.Duration, expanded bool) []string {
	title := v.mark(theme.Quiet, "∴ ", "").Add(theme.Quiet, "Thought")
	if took >= time.Second {
		title = title.Add(theme.Quiet, " for "+duration(took))
	}
	reasoning = strings.TrimSpace(reasoning)
	if expanded {
		return append(v.row(title), v.prose(text(0, "  "), theme.Quiet|theme.Italic, reasoning)...)
	}
	if first, _, _ := strings.Cut(reasoning, "\n"); first != "" && !v.Theme.Minimal && !v.Theme.Accessible {
		title = title.Add(theme.Quiet|theme.Italic, ": "+gist(strings.Trim(first, "*# \r")))
	}
	return v.row(title)
}

// Working is the live line of a turn. Its sign moves with elapsed.
func (v View) Working(what string, elapsed time.Duration) []string {
	frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	sign := string(frames[int(elapsed.Abs()/(100*time.Millisecond))%len(frames)]) + " "
	if v.Theme.Minimal {
		sign = "• "
	}
	return v.row(v.mark(theme.Accent, sign, "").Add(0, show.Line(what)).
		Add(theme.Quiet, " ("+duration(elapsed)+v.separator()+"esc to interrupt)"))
}

// Warning is a message whose lines after the first are hints.
func (v View) Warning(message string) []string {
	return v.notice(theme.Caution, "! ", "Warning: ", message)
}

// Error is Warning for a failure.
func (v View) Error(message string) []string { return v.notice(theme.Bad, "✗ ", "Error: ", message) }

func (v View) notice(role theme.Role, sign, words, message string) []string {
	first, hints, _ := strings.Cut(strings.TrimSpace(v.Where.In(message)), "\n")
	out := v.prose(v.mark(role|theme.Strong, sign, words), role, first)
	if hints != "" {
		out = append(out, v.prose(text(0, "  "), 0, hints)...)
	}
	return out
}

// Retry says that the model is being asked again.
func (v View) Retry(retry wire.Retry) []string {
	words := strings.TrimPrefix(show.Style{}.Retry(retry), "↻ ")
	return v.prose(v.mark(theme.Caution, "↻ ", ""), theme.Caution, words)
}
