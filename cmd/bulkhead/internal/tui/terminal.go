package tui

import (
	"fmt"
	"os"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"
)

// The modes that the interface sets: marked pastes, and keys such as Shift-Enter told apart.
const (
	setModes   = ansi.SetModeBracketedPaste + "\x1b[>1u"
	resetModes = "\x1b[<u" + ansi.ResetModeBracketedPaste
)

// terminal is the user's terminal. Any goroutine may release it, at any time.
type terminal struct {
	in, out *os.File
	// dumb says that it knows no control sequence.
	dumb bool

	mu      sync.Mutex
	painter painter
	// before is the mode to go back to. It is nil while the terminal is not ours.
	before *term.State
}

func (t *terminal) take() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	before, err := term.MakeRaw(int(t.in.Fd()))
	if err != nil {
		return fmt.Errorf("cannot set up the terminal: %w", err)
	}
	if t.before == nil {
		t.before = before
		t.control(setModes)
	}
	return nil
}

// release removes the live area and puts every mode back. Errors mean that the terminal is gone.
func (t *terminal) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.before != nil {
		_, _ = t.out.WriteString(t.painter.leave())
		t.control(resetModes)
		_ = term.Restore(int(t.in.Fd()), t.before)
		t.before = nil
	}
}

func (t *terminal) control(sequence string) {
	if !t.dumb {
		_, _ = t.out.WriteString(sequence)
	}
}

func (t *terminal) paint(finished []string, live frame, cols int) (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.before == nil {
		return nil
	}
	if text := t.painter.paint(finished, live, cols); text != "" {
		_, err = t.out.WriteString(text)
	}
	return err
}

func (t *terminal) clear() {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, _ = t.out.WriteString(t.painter.leave())
	t.control(ansi.CursorHomePosition + ansi.EraseEntireScreen)
}

func (t *terminal) size() (cols, rows int) {
	cols, rows, err := term.GetSize(int(t.out.Fd()))
	if err != nil || cols <= 0 || rows <= 0 {
		return 80, 24
	}
	return cols, rows
}
