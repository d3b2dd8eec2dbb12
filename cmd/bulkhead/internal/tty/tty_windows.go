package tty

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"sync"
	"time"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
	"golang.org/x/term"
)

// Terminal is the console, which is there even when streams are redirected.
type Terminal struct {
	file, keys *os.File
	turns

	mu sync.Mutex
	// before is the mode to go back to, while a question is open.
	before *uint32
	closed bool
}

// Open opens the console.
func Open() (*Terminal, error) {
	keys, err := os.OpenFile("CONIN$", os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile("CONOUT$", os.O_RDWR, 0)
	if err != nil {
		return nil, errors.Join(err, keys.Close())
	}
	// A service or a scheduled task has a console that nobody sees, and none of its streams is that console.
	if !Is(os.Stdin) && !Is(os.Stdout) && !Is(os.Stderr) {
		return nil, errors.Join(errors.New("no stream is a console"), keys.Close(), file.Close())
	}
	return &Terminal{file: file, keys: keys}, nil
}

func (t *Terminal) keyboard() *os.File { return t.keys }

// singleKeys has keys arrive one by one and unechoed, and an arrow as its sequence. Ctrl-C still interrupts.
func (t *Terminal) singleKeys() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return os.ErrClosed
	}
	var mode uint32
	if err := windows.GetConsoleMode(windows.Handle(t.keys.Fd()), &mode); err != nil {
		return err
	}
	if t.before == nil {
		t.before = new(mode)
	}
	return windows.SetConsoleMode(windows.Handle(t.keys.Fd()), mode&^(windows.ENABLE_LINE_INPUT|windows.ENABLE_ECHO_INPUT)|windows.ENABLE_VIRTUAL_TERMINAL_INPUT)
}

func (t *Terminal) restore() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.before != nil {
		_ = windows.SetConsoleMode(windows.Handle(t.keys.Fd()), *t.before) // fails only on a console that is gone
		t.before = nil
	}
}

// Release puts the console's mode back for good, even while a question is open.
func (t *Terminal) Release() {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.restore()
}

// read returns what is typed within wait, which is empty if nothing is.
func (t *Terminal) read(ctx context.Context, wait time.Duration) (string, error) {
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if err := t.singleKeys(); err != nil {
		return "", err
	}
	if ready, err := readable(t.keys, wait); !ready {
		return "", err
	}
	events, err := inputs("ReadConsoleInputW", t.keys, mostEvents)
	if typed := typedIn(events); typed != "\x04" && typed != "\x1a" {
		return typed, err
	}
	return "", io.EOF // Ctrl-D, or Ctrl-Z
}

const mostEvents = 4096

// event is INPUT_RECORD, read as a KEY_EVENT_RECORD.
type event struct {
	kind, _ uint16
	down    int32
	repeats uint16
	_, _    uint16
	char    uint16
	_       uint32
}

func typedIn(events []event) string {
	var units []uint16
	for _, e := range events {
		if e.kind == windows.KEY_EVENT && e.down != 0 && e.char != 0 {
			for range max(e.repeats, 1) {
				units = append(units, e.char)
			}
		}
	}
	return strings.ToValidUTF8(string(utf16.Decode(units)), "")
}

// inputs peeks at the console's events, or reads them.
func inputs(function string, console *os.File, most int) ([]event, error) {
	events, count := make([]event, most), uint32(0)
	ok, _, err := windows.NewLazySystemDLL("kernel32.dll").NewProc(function).Call(console.Fd(), uintptr(unsafe.Pointer(&events[0])), uintptr(most), uintptr(unsafe.Pointer(&count)))
	if ok == 0 {
		return nil, err
	}
	return events[:count], nil
}

// readable waits for a character. It drops the other events, such as a key's release, after which a read would block.
func readable(console *os.File, wait time.Duration) (bool, error) {
	for deadline := time.Now().Add(wait); ; {
		state, err := windows.WaitForSingleObject(windows.Handle(console.Fd()), uint32(max(0, time.Until(deadline).Milliseconds())))
		if state != windows.WAIT_OBJECT_0 {
			return false, err
		}
		events, err := inputs("PeekConsoleInputW", console, mostEvents)
		if err != nil || typedIn(events) != "" {
			return err == nil, err
		} else if len(events) > 0 {
			_, err = inputs("ReadConsoleInputW", console, len(events))
		}
		if err != nil || len(events) == 0 && time.Now().After(deadline) {
			return false, err
		}
	}
}

// Foreground reports whether f is a terminal.
func Foreground(f *os.File) bool { return Is(f) }

// Raw passes every key on as it is. Output has a mode of its own here, which stays. restore may be called more than once.
func Raw(f *os.File, _ bool) (restore func(), err error) {
	before, err := term.MakeRaw(int(f.Fd()))
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { _ = term.Restore(int(f.Fd()), before) }), nil
}

// takesEscapes turns them on, since an older console would print them.
func takesEscapes(f *os.File) bool {
	const wanted = windows.ENABLE_PROCESSED_OUTPUT | windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING
	console, mode := windows.Handle(f.Fd()), uint32(0)
	// The same bits mean something else to a console's input, which has no screen.
	return windows.GetConsoleScreenBufferInfo(console, new(windows.ConsoleScreenBufferInfo)) == nil &&
		windows.GetConsoleMode(console, &mode) == nil && windows.SetConsoleMode(console, mode|wanted) == nil
}
