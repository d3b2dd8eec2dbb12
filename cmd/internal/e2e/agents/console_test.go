//go:build linux

package agents

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
)

// console has a session open.
type console struct {
	*harness.Console
	t       *testing.T
	session api.SessionInfo
}

func (p *play) open(u *harness.User, role api.Role, flags api.Flags, which api.Open) *console {
	p.t.Helper()
	flags.Provider, flags.Model, flags.BaseURL = string(scripted.Messages), "scripted", p.URL
	c := &console{Console: u.Console(role, flags), t: p.t}
	which, _ = u.Resolve(which)
	c.session = *c.Ask(api.Request{Open: &which}, api.EventSession).Session
	return c
}

func (c *console) prompt(part string) { c.Send(api.Request{Prompt: new(as(part))}) }

// asked waits for a question about a tool.
func (c *console) asked(tool string) api.Call {
	c.t.Helper()
	call := c.Until(api.EventApproval).Call
	if call.Tool != tool {
		c.t.Fatalf("want a question about %s, got %+v", tool, call)
	}
	return *call
}

func (c *console) answer(call api.Call, choice api.Choice, note string) {
	c.Send(api.Request{Answer: &api.Answer{Call: call.ID, Choice: choice, Note: note}})
}

func (c *console) done(stop string) api.Done {
	c.t.Helper()
	done := c.Until(api.EventDone).Done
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
	for _, worker := range c.Ask(api.Request{Status: true}, api.EventStatus).Status.Workers {
		if strings.HasPrefix(worker.Name, "agent-") {
			names = append(names, worker.Name)
		}
	}
	return names
}
