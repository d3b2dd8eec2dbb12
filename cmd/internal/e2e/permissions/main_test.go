// Package permissions tests rules, attachments and the requests of an interactive console, with the real programs.
package permissions

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

func newUser(t *testing.T, make func(testing.TB) *harness.User, settings string) *harness.User {
	u := make(t)
	u.NeedSandbox("auto")
	u.Write(filepath.Join(u.Home, ".config/bulkhead/config.toml"), settings)
	return u
}

func bash(command string) scripted.Call {
	return scripted.Use("bash", catalog.BashArgs{Command: command})
}

func read(path string) scripted.Call { return scripted.Use("read", catalog.ReadArgs{Path: path}) }

func write(path string) scripted.Call {
	return scripted.Use("write", catalog.WriteArgs{Path: path, Content: "written\n"})
}

// step is a call, and a part of its result. That starts with ! for an error.
type step struct {
	call scripted.Call
	want string
}

// run makes the calls with nobody to ask.
func run(t *testing.T, u *harness.User, profile string, code int, steps ...step) {
	t.Helper()
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		if n := len(r.Calls); n > 0 {
			want, failed := strings.CutPrefix(steps[n-1].want, "!")
			if got := r.Last(); got.IsError != failed || !strings.Contains(got.Result, want) || strings.Contains(got.Result, "classified") {
				t.Errorf("%s: want %q, got %q", got.Args, steps[n-1].want, got.Result)
			}
		}
		if len(r.Calls) == len(steps) {
			return scripted.Say("done")
		}
		return scripted.Do(steps[len(r.Calls)].call)
	})
	if r := u.Run(slices.Concat([]string{"run", "--profile", profile, "go"}, scripted.Messages.Flags(model.URL))...); r.Code != code {
		t.Errorf("want exit status %d, got %s", code, r)
	}
}

// console speaks to a supervisor as its owner.
type console struct {
	t     *testing.T
	out   *json.Encoder
	in    *json.Decoder
	close func()
}

func open(t *testing.T, u *harness.User, protocol scripted.Protocol, model *scripted.Server, which api.Open, hosts ...string) *console {
	t.Helper()
	cmd := u.Program(filepath.Join(harness.Bin(t), "bulkhead-supervisor"))
	requests, _ := cmd.StdinPipe()
	events, _ := cmd.StdoutPipe()
	running := u.Launch(cmd)
	c := &console{t, json.NewEncoder(requests), json.NewDecoder(events), func() { requests.Close(); running.Wait() }}
	t.Cleanup(func() { requests.Close() })
	flags := api.Flags{Provider: string(protocol), Model: "scripted", BaseURL: protocol.Flags(model.URL)[5], AllowHost: hosts}
	c.send(u.Hello(api.Owner, flags))
	which, _ = u.Resolve(which)
	c.ask(api.Request{Open: &which}, api.EventSession)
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
	for {
		var event api.Event
		if err := c.in.Decode(&event); err != nil {
			c.t.Fatal(err)
		}
		if event.Type == want {
			return event
		} else if slices.Contains([]api.EventType{api.EventError, api.EventApproval, api.EventDone}, event.Type) {
			c.t.Fatalf("want %s, got %s: %v %+v %+v", want, event.Type, event.Error, event.Call, event.Done)
		}
	}
}

func (c *console) ask(request api.Request, want api.EventType) api.Event {
	c.t.Helper()
	c.send(request)
	return c.until(want)
}
