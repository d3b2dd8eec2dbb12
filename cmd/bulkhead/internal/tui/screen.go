package tui

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// frame is the live area: rows that fit the terminal, below the transcript.
type frame struct {
	rows []string
	// x and y are the cursor's place, if it has one.
	x, y   int
	cursor bool
}

func (f *frame) add(rows ...string) { f.rows = append(f.rows, rows...) }

// A painter returns what to write to the terminal. It stands in for Bubble Tea's
// renderer, which prints and redraws in separate steps and cannot insert more
// lines than the screen has.
type painter interface {
	// paint adds finished lines to the transcript and replaces the live area, in one write.
	paint(finished []string, live frame, cols int) string
	// leave removes the live area, and puts the cursor at the start of a line.
	leave() string
}

// screen is the painter for a terminal that can move its cursor.
//
// A resize rewraps rows in most terminals and not in others, so the way back to
// the live area's top is sure only if no text lies between it and the cursor.
// Wherever some would, the real cursor waits hidden at the top, and one is drawn.
type screen struct {
	// shown is on the terminal, with the real cursor at its x and y.
	shown frame
	cols  int
}

func (s *screen) paint(finished []string, live frame, cols int) string {
	live = placed(live, cols)
	same := len(finished) == 0 && cols == s.cols
	if same && slices.Equal(live.rows, s.shown.rows) && live.x == s.shown.x && live.y == s.shown.y && live.cursor == s.shown.cursor {
		return ""
	}
	var out strings.Builder
	out.WriteString(ansi.SetModeSynchronizedOutput + ansi.HideCursor)
	old := s.shown.rows
	if same {
		out.WriteString("\r" + up(s.shown.y))
	} else {
		out.WriteString(s.erase())
		old = nil
	}
	for _, line := range finished {
		out.WriteString(line + "\r\n")
	}
	// A terminal that takes a character for wider than we do must not wrap the row.
	out.WriteString(ansi.ResetModeAutoWrap)
	for i, row := range live.rows {
		if i > 0 {
			out.WriteString("\r\n")
		}
		if i >= len(old) || old[i] != row {
			out.WriteString(ansi.EraseEntireLine + row)
		}
	}
	if len(old) > len(live.rows) {
		out.WriteString(eraseBelow)
	}
	out.WriteString(ansi.SetModeAutoWrap + "\r" + up(len(live.rows)-1-live.y))
	if live.x > 0 {
		out.WriteString(ansi.CursorForward(live.x))
	}
	if live.cursor {
		out.WriteString(ansi.ShowCursor)
	}
	s.shown, s.cols = live, cols
	return out.String() + ansi.ResetModeSynchronizedOutput
}

// eraseBelow spares the cursor's row. tmux takes an erasure from the top row for
// a clearing of the screen, and would copy the live area into its history.
const eraseBelow = "\r\n" + ansi.EraseScreenBelow + "\x1b[A"

func (s *screen) erase() string {
	if len(s.shown.rows) == 0 {
		return ""
	}
	return "\r" + up(s.shown.y) + ansi.EraseEntireLine + eraseBelow
}

func (s *screen) leave() string {
	defer func() { *s = screen{} }()
	return s.erase() + ansi.ShowCursor
}

// placed cuts a frame to the width, and decides where the real cursor goes.
func placed(live frame, cols int) frame {
	rows := make([]string, max(1, len(live.rows)))
	for i, row := range live.rows {
		rows[i] = ansi.Truncate(row, cols, "")
	}
	if !live.cursor || live.y >= len(rows) {
		return frame{rows: rows}
	}
	x, row := min(live.x, cols-1), rows[live.y]
	if strings.Join(rows[:live.y], "") == "" {
		return frame{rows: rows, x: x, y: live.y, cursor: true}
	}
	row += strings.Repeat(" ", max(0, x+1-ansi.StringWidth(row)))
	under, width := ansi.FirstGraphemeCluster(ansi.Strip(ansi.TruncateLeft(row, x, "")), ansi.GraphemeWidth)
	rows[live.y] = ansi.Truncate(row, x, "") + "\x1b[7m" + under + "\x1b[27m" + ansi.TruncateLeft(row, x+width, "")
	return frame{rows: rows}
}

func up(rows int) string {
	if rows <= 0 {
		return ""
	}
	return ansi.CursorUp(rows)
}

// teletype is the painter that never moves back, except to rub out what was just typed.
type teletype struct{ line string }

func (t *teletype) paint(finished []string, live frame, _ int) string {
	var out strings.Builder
	if len(finished) > 0 {
		out.WriteString(t.leave() + strings.Join(finished, "\r\n") + "\r\n")
	}
	line := strings.Join(live.rows, "\r\n")
	added, longer := strings.CutPrefix(line, t.line)
	removed, shorter := strings.CutPrefix(t.line, line)
	switch {
	case longer:
		out.WriteString(added)
	case shorter && line != "" && !strings.Contains(removed, "\n") && ansi.StringWidth(removed) <= 2:
		out.WriteString(strings.Repeat("\b \b", ansi.StringWidth(removed)))
	default:
		out.WriteString(t.leave() + line)
	}
	t.line = line
	return out.String()
}

func (t *teletype) leave() string {
	if t.line == "" {
		return ""
	}
	t.line = ""
	return "\r\n"
}
