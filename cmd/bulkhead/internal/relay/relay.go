// Package relay joins the user's streams, terminal and signals to one command in
// the shell's sandbox. The command never holds the user's own descriptors, but
// its bytes pass unchanged in both directions, as they do through ssh.
package relay

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"bulkhead/cmd/bulkhead/internal/remote"
	"bulkhead/cmd/bulkhead/internal/tty"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// Supervisor is the part of *client.Client that a command needs.
type Supervisor interface {
	Send(api.Request)
	Events() <-chan api.Event
	Err() error
}

// Streams are the user's standard streams.
type Streams struct{ Stdin, Stdout, Stderr *os.File }

type relay struct {
	Streams
	supervisor Supervisor
	terminal   *relayed.Terminal
	// screen is the user's terminal, or nil.
	screen *os.File
	taken  chan struct{}
	raw    bool

	// watch is nil for a local workspace. delayed is set while its link is down, and impatient after a Ctrl-C then.
	watch     *remote.Watch
	delayed   atomic.Pointer[string]
	impatient atomic.Bool
	leave     func()

	// drawing guards modes.
	drawing sync.Mutex
	modes   modes
}

// Run runs the command and returns its exit status. The user's terminal is as
// it was when Run returns.
func Run(supervisor Supervisor, start wire.ExecStart, streams Streams, watch *remote.Watch) (int, error) {
	staying, leave := context.WithCancel(context.Background())
	defer leave()
	r := &relay{Streams: streams, supervisor: supervisor, taken: make(chan struct{}, 1), watch: watch, leave: leave}
	r.findTerminal()
	start.Terminal = relayed.Pack(r.terminal)
	signals := make(chan os.Signal, 16)
	for sig := range forwarded() {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(signals, sig)
		}
	}
	defer signal.Stop(signals)
	r.send(wire.ExecIn{Start: &start})
	if err := r.awaitSandbox(signals); err != nil {
		return 0, watch.Explain(err)
	}

	if r.raw = r.terminal != nil && r.terminal.Stdin; r.raw {
		restore, err := tty.Raw(r.Stdin, !r.terminal.Stdout || !r.terminal.Stderr)
		if err != nil {
			return 0, fmt.Errorf("cannot set up the terminal: %w", err)
		}
		defer restore()
	}
	defer r.resetModes()
	if r.raw && watch != nil {
		go r.forwardKeys()
	} else {
		go r.forwardInput()
	}
	var status int
	ended := make(chan error, 1)
	go func() { // apart from the signals, since a write can block
		var err error
		status, err = r.forwardOutput()
		ended <- err
	}()
	for ending := false; ; {
		select {
		case err := <-ended:
			return status, err
		case <-staying.Done():
			return 0, context.Canceled
		case sig := <-signals:
			if sig == os.Interrupt {
				r.interrupted()
			}
			switch name := forwarded()[sig]; name {
			case "SIGWINCH":
				r.resize()
			case "SIGTERM", "SIGHUP":
				if ending || r.delayed.Load() != nil { // the command ignored the first, or cannot hear it
					return 0, context.Canceled
				}
				ending = true
				fallthrough
			default:
				go r.send(wire.ExecIn{Signal: name})
			}
		}
	}
}

func (r *relay) findTerminal() {
	terminal := &relayed.Terminal{Term: os.Getenv("TERM"), Stdin: tty.Foreground(r.Stdin), Stdout: tty.Is(r.Stdout), Stderr: tty.Is(r.Stderr)}
	switch {
	case terminal.Stdout:
		r.screen = r.Stdout
	case terminal.Stderr:
		r.screen = r.Stderr
	case terminal.Stdin:
		r.screen = r.Stdin
	default:
		return
	}
	terminal.Size, terminal.Info, terminal.Color = r.size(), terminfo(terminal.Term), os.Getenv("COLORTERM")
	r.terminal = terminal
}

func (r *relay) size() relayed.Size {
	style := tty.Style(r.screen)
	return relayed.Size{Rows: uint16(cmp.Or(style.Rows, 24)), Cols: uint16(cmp.Or(style.Cols, 80))}
}

func (r *relay) resize() {
	if r.terminal != nil {
		r.send(wire.ExecIn{Resize: relayed.Pack(r.size())})
	}
}

func (r *relay) send(in wire.ExecIn) { r.supervisor.Send(api.Request{Exec: &in}) }

func (r *relay) awaitSandbox(signals <-chan os.Signal) error {
	style, screen := tty.Style(r.Stderr), &remote.Stderr{File: r.Stderr, Redraw: tty.Redraws(r.Stderr)}
	defer screen.Lines("")
	for {
		select {
		case act := <-r.watch.Due():
			act(screen)
		case sig := <-signals:
			if forwarded()[sig] != "SIGWINCH" {
				return context.Canceled
			}
			defer r.resize()
		case event, ok := <-r.supervisor.Events():
			switch {
			case !ok:
				return r.supervisor.Err()
			case event.Error != nil:
				return event.Error
			case event.Remote != nil:
				r.watch.Hear(*event.Remote, screen)
			case event.Type == api.EventWarning:
				screen.Lines(style.Warning(r.watch.Where().In(event.Text)))
			case event.Sandbox != nil:
				r.followLink()
				screen.Lines(style.Weakness(*event.Sandbox))
				return nil
			}
		}
	}
}

func (r *relay) forwardInput() {
	defer r.send(wire.ExecIn{EOF: true})
	if tty.Is(r.Stdin) && !r.raw { // reading would stop this background job
		return
	}
	buffer := make([]byte, 128<<10)
	for {
		n, err := r.Stdin.Read(buffer)
		if n > 0 {
			r.send(wire.ExecIn{Stdin: buffer[:n]})
			<-r.taken
		}
		if err != nil {
			return
		}
	}
}

func (r *relay) forwardOutput() (int, error) {
	for {
		event, ok := r.next()
		switch {
		case !ok:
			return 0, r.supervisor.Err()
		case event.Error != nil:
			return 0, event.Error
		case event.Type == api.EventWarning:
			r.tell(tty.Style(r.Stderr).Warning(event.Text))
		case event.Exec != nil:
			out := event.Exec
			if out.Taken {
				select {
				case r.taken <- struct{}{}:
				default:
				}
			}
			r.drawing.Lock()
			r.modes.see(out.Screen)
			r.drawing.Unlock()
			_ = write(r.screen, out.Screen) // standard input may be open only for reading
			if err := cmp.Or(write(r.Stdout, out.Stdout), write(r.Stderr, out.Stderr)); err != nil {
				return 0, fmt.Errorf("cannot pass on the command's output: %w", err)
			}
			for _, hint := range relayed.Hints(out.Hints) {
				if hint.IfExists == "" || r.watch == nil && exists(hint.IfExists) {
					r.tell("bulkhead: " + tty.Style(r.Stderr).Hint(hint.Text))
				}
			}
			if out.Exit != nil {
				return *out.Exit, nil
			}
		}
	}
}

// tell prints a message of Bulkhead's own, on lines of its own.
func (r *relay) tell(message string) {
	if r.terminal != nil && r.terminal.Stderr {
		r.drawing.Lock()
		if r.modes.midLine {
			message, r.modes.midLine = "\n"+message, false
		}
		r.drawing.Unlock()
		if r.raw {
			message = strings.ReplaceAll(message, "\n", "\r\n")
		}
	}
	fmt.Fprint(r.Stderr, message)
}

func (r *relay) resetModes() {
	r.drawing.Lock()
	defer r.drawing.Unlock()
	_ = write(r.screen, []byte(r.modes.reset())) // the terminal may be gone
}

func exists(path string) bool {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir()
		path = filepath.Join(home, rest)
	}
	_, err := os.Lstat(path)
	return err == nil
}

func write(to io.Writer, p []byte) (err error) {
	if len(p) > 0 {
		_, err = to.Write(p)
	}
	return err
}
