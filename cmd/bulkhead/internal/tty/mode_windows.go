package tty

import (
	"os"
	"sync"

	"golang.org/x/sys/windows"
	"golang.org/x/term"
)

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
