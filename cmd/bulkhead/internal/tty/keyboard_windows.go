package tty

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"time"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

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

// setSingleKeys also has an arrow arrive as its sequence.
func setSingleKeys(keys *os.File) (putBack func(), _ error) {
	console, before := windows.Handle(keys.Fd()), uint32(0)
	if err := windows.GetConsoleMode(console, &before); err != nil {
		return nil, err
	}
	putBack = func() { _ = windows.SetConsoleMode(console, before) } // fails only on a console that is gone
	return putBack, windows.SetConsoleMode(console, before&^(windows.ENABLE_LINE_INPUT|windows.ENABLE_ECHO_INPUT)|windows.ENABLE_VIRTUAL_TERMINAL_INPUT)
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
