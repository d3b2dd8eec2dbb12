// Package view draws the transcript's items, the cards and the status bar, as
// pure functions from data to lines. All that it is given may come from a model,
// a file or a command. A line that it returns has no line end, no control
// sequence but the theme's colours, and is no wider than asked. Blank lines
// between items are the caller's.
package view

import (
	"fmt"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/supervisor/api"
)

// View is where lines go.
type View struct {
	Theme theme.Theme
	// Width is in cells. Zero is no limit.
	Width int
	// Session gives the workspace, to shorten paths, and the sandbox.
	Session api.SessionInfo
	Where   show.Where
}

type line = layout.Line

func text(role theme.Role, safe string) line { return layout.Of(role, safe) }

func (v View) mark(role theme.Role, sign, words string) line {
	return text(role, v.Theme.Mark(sign, words))
}

func (v View) separator() string { return v.Theme.Mark(" · ", ", ") }

// row is one row, cut to fit. For a screen reader nothing is cut.
func (v View) row(l line) []string {
	if v.Theme.Accessible {
		return v.hang(nil, l)
	}
	return []string{l.Clip(v.Width).Paint(v.Theme)}
}

// hang wraps body, with lead before its first row and the rest indented.
func (v View) hang(lead, body line) []string {
	indent := lead.Width()
	if v.Width > 0 && indent > v.Width/2 {
		lead, body, indent = nil, lead.Join(body), 0
	}
	return v.behind(lead, text(0, strings.Repeat(" ", indent)), body.Wrap(layout.Room(v.Width, indent)))
}

// behind paints rows, the first behind one prefix and the rest behind another.
func (v View) behind(first, rest line, rows []line) (out []string) {
	for _, row := range rows {
		out = append(out, first.Join(row).Clip(v.Width).Paint(v.Theme))
		first = rest
	}
	return out
}

// prose makes text of any number of lines safe, and hangs it from lead.
func (v View) prose(lead line, role theme.Role, unsafe string) (out []string) {
	for part := range strings.SplitSeq(show.Prose(strings.TrimRight(unsafe, "\r\n")), "\n") {
		out = append(out, v.hang(lead, text(role, part))...)
		lead = text(0, strings.Repeat(" ", min(lead.Width(), 4)))
	}
	return out
}

// Text is plain text, such as a slash command's report. A long line wraps under
// its own indent, or under its second column if two spaces set one off.
func (v View) Text(unsafe string) (out []string) {
	for part := range strings.SplitSeq(show.Prose(strings.TrimRight(unsafe, "\r\n")), "\n") {
		body := strings.TrimLeft(part, " ")
		if _, second, found := strings.Cut(body, "  "); found && len(part)-len(second) < v.Width/3 {
			body = strings.TrimLeft(second, " ")
		}
		out = append(out, v.hang(text(0, part[:len(part)-len(body)]), text(0, body))...)
	}
	return out
}

// Note is text of little weight.
func (v View) Note(unsafe string) []string { return v.prose(nil, theme.Quiet, v.Where.In(unsafe)) }

func duration(d time.Duration) string {
	switch seconds := int(d.Seconds()); {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return fmt.Sprintf("%dm%02ds", seconds/60, seconds%60)
	default:
		return fmt.Sprintf("%dh%02dm", seconds/3600, seconds/60%60)
	}
}

// lastLines returns up to n lines from the end of a text, and how many come before them.
func lastLines(all string, n int) (lines []string, before int) {
	if all = strings.TrimRight(all, " \t\r\n"); all == "" {
		return nil, 0
	}
	at := len(all)
	for ; n > 0 && at >= 0; n-- {
		at = strings.LastIndexByte(all[:at], '\n')
	}
	return strings.Split(strings.ReplaceAll(all[at+1:], "\r\n", "\n"), "\n"), strings.Count(all[:at+1], "\n")
}
