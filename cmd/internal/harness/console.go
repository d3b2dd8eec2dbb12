package harness

import (
	"encoding/json"
	"io"
	"path/filepath"

	"bulkhead/supervisor/api"
)

// Console is a test's end of a real supervisor.
type Console struct {
	*Running
	requests io.WriteCloser
	events   chan api.Event
}

// Console starts a supervisor, and says hello. It is told to end when the test does.
func (u *User) Console(role api.Role, flags api.Flags) *Console {
	u.t.Helper()
	hello, cmd := u.Hello(role, flags), u.Program(filepath.Join(u.bin, "bulkhead-supervisor"))
	requests, err := cmd.StdinPipe()
	Must(u.t, err)
	events, err := cmd.StdoutPipe()
	Must(u.t, err)
	// The room lets the supervisor go on while the test waits for something else.
	c := &Console{u.Launch(cmd), requests, make(chan api.Event, 1000)}
	u.t.Cleanup(func() { requests.Close() })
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
	c.Send(hello)
	return c
}

// Send does not wait for an answer.
func (c *Console) Send(request api.Request) {
	c.t.Helper()
	Must(c.t, json.NewEncoder(c.requests).Encode(request))
}

// Next returns the next event. The test ends if the supervisor has.
func (c *Console) Next() api.Event {
	c.t.Helper()
	event, ok := <-c.events
	if !ok {
		c.t.Fatalf("the supervisor has ended: %s", c.Wait())
	}
	return event
}

// Until returns the next event of a type. An error, a question or the turn's end may not come before it.
func (c *Console) Until(want api.EventType) api.Event {
	c.t.Helper()
	for {
		switch event := c.Next(); event.Type {
		case want:
			return event
		case api.EventError, api.EventApproval, api.EventDone:
			c.t.Fatalf("want %s, got %s: %v %+v %+v", want, event.Type, event.Error, event.Call, event.Done)
		}
	}
}

// Ask is Send, and then Until.
func (c *Console) Ask(request api.Request, want api.EventType) api.Event {
	c.t.Helper()
	c.Send(request)
	return c.Until(want)
}

// Close ends the supervisor's input, and returns when it has exited.
func (c *Console) Close() Result {
	c.t.Helper()
	c.requests.Close()
	return c.Wait()
}
