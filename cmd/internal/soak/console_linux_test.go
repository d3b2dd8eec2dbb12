package soak

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
)

// console is a program that the soak has started, and whose events it reads.
// That is `bulkhead`, or a supervisor to which the soak itself is the console, as the terminal interface is for many turns.
type console struct {
	*world
	running *harness.Running
	events  *os.File
	lines   *bufio.Reader
	// requests is nil for `bulkhead`.
	requests io.WriteCloser
	// said has what it has printed since that was last cleared.
	said  strings.Builder
	ended bool
}

func (w *world) start(cmd *exec.Cmd) *console {
	events, theirs, err := os.Pipe()
	must(w.t, err)
	defer theirs.Close()
	cmd.Stdout = theirs
	w.note("$ %s %s", filepath.Base(cmd.Path), strings.Join(cmd.Args[1:], " "))
	return &console{world: w, running: w.Launch(cmd), events: events, lines: bufio.NewReader(events)}
}

// run starts one turn of `bulkhead run`.
func (w *world) run(prompt string) *console {
	args := slices.Concat([]string{"run", "--output", "stream-json"}, scripted.Messages.Flags(w.url))
	if w.session != "" {
		args = append(args, "--resume", w.session)
	}
	return w.start(w.Command(append(args, prompt)...))
}

// attach starts a supervisor, and opens the session.
func (w *world) attach() *console {
	hello := w.Hello(api.Owner, api.Flags{Provider: string(scripted.Messages), Model: "scripted", BaseURL: w.url})
	// A long stretch outlasts the time that the harness gives a program. Each wait has its own bound.
	like := w.Program(filepath.Join(harness.Bin(w.t), "bulkhead-supervisor"))
	cmd := &exec.Cmd{Path: like.Path, Args: like.Args, Dir: like.Dir, Env: like.Env, SysProcAttr: like.SysProcAttr}
	requests, err := cmd.StdinPipe()
	must(w.t, err)
	c := w.start(cmd)
	c.requests, w.attached = requests, true
	w.t.Cleanup(func() { _ = cmd.Process.Kill() }) // it has ended, unless the soak failed
	c.send(hello)
	c.send(api.Request{Open: &api.Open{Resume: w.session}})
	if last := c.follow(api.EventSession, nil); last.Session == nil {
		w.hold(c.failure("the session did not open"))
	}
	return c
}

func (c *console) send(request api.Request) {
	_ = json.NewEncoder(c.requests).Encode(request) // the events say if it has ended
}

// follow reads events up to an error, one of this type or the end, and returns the last. each may be nil.
func (c *console) follow(until api.EventType, each func(api.Event)) (event api.Event) {
	for event.Type != until && event.Type != api.EventError {
		_ = c.events.SetReadDeadline(time.Now().Add(patience)) // it may have been cut
		line, err := c.lines.ReadBytes('\n')
		if os.IsTimeout(err) {
			c.hold(c.failure("it hangs"))
		} else if c.ended = err != nil; c.ended {
			break
		}
		c.said.Write(line)
		if event = (api.Event{}); json.Unmarshal(line, &event) != nil {
			continue // `bulkhead undo` prints a report
		}
		if event.Type != api.EventText && event.Type != api.EventUsage && event.Type != api.EventProgress {
			c.note("%s", line[:len(line)-1])
		}
		if c.hear(event); each != nil {
			each(event)
		}
	}
	return event
}

// close waits for the program's end, and for that of all that it started.
func (c *console) close() harness.Result {
	if c.requests != nil {
		c.requests.Close()
		c.attached = false
	}
	for !c.ended {
		c.follow(api.EventDone, nil)
	}
	c.events.Close()
	result := c.running.Wait()
	c.said.WriteString(result.Stderr)
	c.note("exit status %d: %s", result.Code, result.Stderr[max(0, len(result.Stderr)-500):])
	c.hold(noProcesses(patience), c.noMounts(), c.noRaces(), noCrash(c.said.String()))
	return result
}

func (c *console) failure(what string) error {
	_, stderr := c.running.Output()
	return fmt.Errorf("%s\n%s", what, stderr[max(0, len(stderr)-3000):])
}
