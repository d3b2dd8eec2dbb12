package view

import (
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/sandbox"
)

// root is for shortening paths.
func (v View) root() string { return show.Root(v.Session) }

// Link is the live line about the link to the host.
func (v View) Link(bar, unsafe string) []string {
	if unsafe == "" {
		return nil
	}
	return v.row(text(theme.Accent, bar).Add(theme.Quiet, show.Line(unsafe)))
}

// hostParts are the status bar's long and short words for the host.
func hostParts(status Status) (role theme.Role, long, short string) {
	switch host := status.Host; status.Link {
	case sandbox.Down:
		return theme.Caution | theme.Strong, "link to " + host + " down", "link down"
	case sandbox.Lost:
		return theme.Bad, "not connected to " + host, "no link"
	case sandbox.Connecting, sandbox.Sending:
		return theme.Quiet, "connecting to " + host, "connecting"
	}
	return theme.Accent, "on " + status.Host, status.Host
}

// Login is what ssh asks or says, in at most rows rows if that is above zero. A server
// may have written the text, so it stands behind a gutter, and both of its ends stay in sight.
func (v View) Login(title, unsafe, advice string, rows int) []string {
	var body []string
	gutter := v.mark(theme.Caution, "  │ ", "  > ")
	for one := range strings.SplitSeq(show.Exact(strings.ReplaceAll(unsafe, "\r\n", "\n")), "\n") {
		body = append(body, v.behind(gutter, gutter, text(0, one).Wrap(layout.Room(v.Width, gutter.Width())))...)
	}
	head, tail := v.card(show.Line(title), nil, nil).Title, []string(nil)
	if advice != "" {
		tail = v.hang(text(0, "  "), text(theme.Quiet, advice))
	}
	if fits := max(3, rows-len(head)-len(tail)); rows > 0 && len(body) > fits {
		cut := v.row(text(theme.Caution, "  … "+show.Count(len(body)-fits+1, "row")+" left out"))
		body = slices.Concat(body[:fits/2], cut, body[len(body)-(fits-1)/2:])
	}
	return slices.Concat(head, body, tail)
}

// LoginKeys stands under the answer.
func (v View) LoginKeys() []string { return v.keys("enter", "answer", "esc", "give up the login") }
