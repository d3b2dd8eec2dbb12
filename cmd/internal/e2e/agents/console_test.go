//go:build linux

package agents

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
)

// console speaks to a supervisor.
type console struct {
	*harness.Running
	t       *testing.T
	out     *json.Encoder
	events  chan api.Event
	session api.SessionInfo
	close   func()
}

func (p *play) open(u *harness.User, role api.Role, flags api.Flags, which api.Open) *console {
	p.t.Helper()
	cmd := u.Program(filepath.Join(harness.Bin(p.t), "bulkhead-supervisor"))
	requests, _ := cmd.StdinPipe()
	events, _ := cmd.StdoutPipe()
	c := &console{Running: u.Launch(cmd), t: p.t, out: json.NewEncoder(requests), events: make(chan api.Event, 1000)}
	c.close = func() { requests.Close(); c.Wait() }
	p.t.Cleanup(func() { requests.Close() })
	go func() {
		defer close(c.events)
		for in := json.NewDecoder(events); ; {
			var event api.Event
			if in.Decode(&event) != nil {
				return
			}
			c.events <- event
		}
	}()
	flags.Provider, flags.Model, flags.BaseURL = string(scripted.Messages), "scripted", p.URL
	c.send(u.Hello(role, flags))
	which, _ = u.Resolve(which)
	c.session = *c.ask(api.Request{Open: &which}, api.EventSession).Session
	return c
}

func (c *console) send(request api.Request) {
	c.t.Helper()
	if err := c.out.Encode(request); err != nil {
		c.t.Fatal(err)
	}
}

// until returns the next event of a type. An error, a question or the turn's end may not come before it.
func (c *console) until(want api.EventType) api.Event {
	c.t.Helper()
	for event := range c.events {
		if event.Type == want {
			return event
		} else if slices.Contains([]api.EventType{api.EventError, api.EventApproval, api.EventDone}, event.Type) {
			c.t.Fatalf("want %s, got %s: %v %+v %+v", want, event.Type, event.Error, event.Call, event.Done)
		}
	}
	c.t.Fatalf("the supervisor ended before %s: %s", want, c.Wait())
	return api.Event{}
}

func (c *console) ask(request api.Request, want api.EventType) api.Event {
	c.t.Helper()
	c.send(request)
	return c.until(want)
}

func (c *console) prompt(part string) { c.send(api.Request{Prompt: new(as(part))}) }

// asked waits for a question about a tool.
func (c *console) asked(tool string) api.Call {
	c.t.Helper()
	call := c.until(api.EventApproval).Call
	if call.Tool != tool {
		c.t.Fatalf("want a question about %s, got %+v", tool, call)
	}
	return *call
}

func (c *console) answer(call api.Call, choice api.Choice, note string) {
	c.send(api.Request{Answer: &api.Answer{Call: call.ID, Choice: choice, Note: note}})
}

func (c *console) done(stop string) api.Done {
	c.t.Helper()
	done := c.until(api.EventDone).Done
	if string(done.Stop) != stop {
		c.t.Fatalf("want the turn %s, got %+v", stop, done)
	}
	return *done
}

// running lists the processes of a program, by their last argument if that is given.
func running(r *harness.Running, program, last string) []proctree.Process {
	return slices.DeleteFunc(r.Tree(), func(p proctree.Process) bool {
		return filepath.Base(p.Args[0]) != program || !strings.HasSuffix(p.Args[len(p.Args)-1], last)
	})
}

// subagents lists the names of the live workers of subagents.
func (c *console) subagents() (names []string) {
	c.t.Helper()
	for _, worker := range c.ask(api.Request{Status: true}, api.EventStatus).Status.Workers {
		if strings.HasPrefix(worker.Name, "agent-") {
			names = append(names, worker.Name)
		}
	}
	return names
}
