// Package screen is the terminal that a model looks at: it turns a program's
// output into the text that a person would see, and named keys into its input.
// It trusts neither.
package screen

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/vt"
)

// Term is the value of TERM that suits a Screen.
const Term = "xterm-256color"

// scrollback is how many lines that left the screen are kept between two looks.
const scrollback = 300

// Screen is safe for concurrent use.
type Screen struct {
	mu sync.Mutex
	// emulator is nil once the screen is closed, and last is what it then showed.
	emulator *vt.Emulator
	last     string
}

// New makes a screen, which sends keys and its answers to the program's queries to input.
func New(rows, cols int, input io.Writer) *Screen {
	emulator := vt.NewEmulator(cols, rows)
	emulator.SetScrollbackSize(scrollback)
	for _, counted := range "@ILMPSTXZb" {
		emulator.RegisterCsiHandler(int(counted), clampCount)
	}
	// A program that asks and never reads must not stall the emulator, so what it leaves is dropped.
	queue := make(chan []byte, 1024)
	go func() {
		defer close(queue)
		for buffer := make([]byte, 256); ; {
			n, err := emulator.Read(buffer)
			if err != nil {
				return
			}
			select {
			case queue <- slices.Clone(buffer[:n]):
			default:
			}
		}
	}()
	go func() {
		for piece := range queue {
			_, _ = input.Write(piece) // the program may have ended
		}
	}()
	return &Screen{emulator: emulator}
}

// clampCount keeps a few bytes from having the emulator repeat a step a billion times. The sequence then runs as usual.
func clampCount(params ansi.Params) (handled bool) {
	const most = 1000
	if len(params) > 0 && params[0].Param(0) > most {
		params[0] = most
	}
	return false
}

// use runs f on the emulator, if that is open. A fault in it costs one write, and not the session's shell.
func (s *Screen) use(f func(*vt.Emulator)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer func() { _ = recover() }()
	if s.emulator != nil {
		f(s.emulator)
	}
}

// Write takes the program's output.
func (s *Screen) Write(p []byte) (int, error) {
	s.use(func(e *vt.Emulator) { _, _ = e.Write(p) })
	return len(p), nil
}

// Press sends one key.
func (s *Screen) Press(key Key) { s.use(func(e *vt.Emulator) { e.SendKey(key.event) }) }

// Resize changes the size. The caller tells the program.
func (s *Screen) Resize(rows, cols int) { s.use(func(e *vt.Emulator) { e.Resize(cols, rows) }) }

// Count says how often the next Look would hold text.
func (s *Screen) Count(text string) (n int) {
	text = cmp.Or(strings.TrimRight(text, " "), text) // lines lose their last spaces, which a prompt often ends with
	s.use(func(e *vt.Emulator) { n = strings.Count(scrolled(e)+e.String(), text) })
	return max(n, strings.Count(s.final(), text))
}

// Look returns the screen, after the lines that have scrolled off it since the last look.
func (s *Screen) Look() (text string) {
	s.use(func(e *vt.Emulator) {
		at := e.CursorPosition()
		text = render(e, fmt.Sprintf("[screen of %d rows and %d columns; cursor at row %d, column %d]\n", e.Height(), e.Width(), at.Y+1, at.X+1))
		e.ClearScrollback()
	})
	if text == "" {
		return s.final()
	}
	return text
}

func (s *Screen) final() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}

// Close frees the emulator, and keeps its last picture.
func (s *Screen) Close() {
	s.use(func(e *vt.Emulator) {
		s.emulator = nil
		defer e.Close()
		s.last = render(e, "[last screen]\n")
	})
}

func render(e *vt.Emulator, heading string) string {
	text := heading + strings.TrimRight(e.String(), "\n ")
	switch above := scrolled(e); {
	case above == "":
	case e.ScrollbackLen() >= scrollback:
		text = fmt.Sprintf("[the last %d lines that scrolled off]\n", scrollback) + above + text
	default:
		text = "[scrolled off]\n" + above + text
	}
	return strings.ToValidUTF8(strings.TrimSuffix(text, "\n"), "\uFFFD")
}

func scrolled(e *vt.Emulator) string {
	var text strings.Builder
	for i := range e.ScrollbackLen() {
		text.WriteString(strings.TrimRight(e.Scrollback().Line(i).String(), " ") + "\n")
	}
	return text.String()
}
