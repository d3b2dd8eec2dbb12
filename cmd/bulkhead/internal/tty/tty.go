// Package tty is the user's terminal: what it can show, its modes, and questions
// that take one key. What is typed there is trusted to be the user's own answer.
package tty

import (
	"io"
	"os"

	"golang.org/x/term"

	"bulkhead/cmd/bulkhead/internal/show"
)

// Is reports whether f is a terminal.
func Is(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// Redraws reports whether f is a terminal on which a line can be erased.
func Redraws(f *os.File) bool { return Is(f) && os.Getenv("TERM") != "dumb" && takesEscapes(f) }

// Style says what w can show at this moment.
func Style(w io.Writer) show.Style {
	f, ok := w.(*os.File)
	if !ok || !Is(f) {
		return show.Style{}
	}
	style := show.Style{Color: Redraws(f) && os.Getenv("NO_COLOR") == ""}
	if cols, rows, err := term.GetSize(int(f.Fd())); err == nil {
		style.Rows, style.Cols = rows, cols
	}
	return style
}
