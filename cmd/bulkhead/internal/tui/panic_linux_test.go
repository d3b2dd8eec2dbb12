package tui

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"bulkhead/cmd/internal/emulated"
	"bulkhead/supervisor/api"
)

// faulty fails to open, so that the event loop calls NeedsSetup.
type faulty chan api.Event

func (f faulty) Send(api.Request)         { f <- api.Event{Type: api.EventError, Error: &api.Error{}} }
func (f faulty) Events() <-chan api.Event { return f }
func (faulty) Err() error                 { return nil }
func (faulty) Close()                     {}

func TestAPanicLeavesTheTerminalSane(t *testing.T) {
	if where := os.Getenv("PANIC_IN"); where != "" {
		t.Fatal(Run(Options{In: os.Stdin, Out: os.Stdout, NeedsSetup: func(error) bool { panic("in the " + where) },
			Connect: func(api.Flags, *os.File) (Supervisor, error) {
				if where == "goroutine" {
					panic("in the " + where)
				}
				return make(faulty), nil
			}}))
	}
	for _, where := range []string{"loop", "goroutine"} {
		terminal, err := emulated.Open(80, 200)
		if err != nil {
			t.Fatal(err)
		}
		defer terminal.Close()
		before, _ := terminal.Mode()
		cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		cmd.Env = []string{"PANIC_IN=" + where}
		terminal.Attach(cmd)
		if err := cmd.Run(); err == nil {
			t.Fatal("no panic")
		}
		if err := terminal.Await(t.Context(), "panic: in the "+where); err != nil {
			t.Fatal(err)
		}
		after, _ := terminal.Mode()
		if raw := terminal.Raw(); *before != *after || !strings.Contains(raw, resetModes) || strings.Contains(terminal.Text(), "Ask for") {
			t.Errorf("in the %s: %q", where, raw)
		}
	}
}
