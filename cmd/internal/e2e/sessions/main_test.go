//go:build unix

// Package sessions tests saved sessions and projects with the real programs.
package sessions

import (
	"encoding/json"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
)

func TestMain(m *testing.M) { harness.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t testing.TB, r harness.Result, code int, says ...string) string {
	t.Helper()
	if r.Code != code || slices.ContainsFunc(says, func(text string) bool { return !strings.Contains(r.Stdout+r.Stderr, text) }) {
		t.Fatalf("want status %d and %q, got %s", code, says, r)
	}
	return r.Stdout
}

func sh(t testing.TB, u *harness.User, script string) string {
	t.Helper()
	return expect(t, u.Launch(u.Program("/bin/sh", "-ec", script)).Wait(), 0)
}

// parrot is a model that answers with every prompt that it was sent.
func parrot(t testing.TB) *scripted.Server {
	return harness.Model(t, func(r *scripted.Request) scripted.Reply { return scripted.Say("heard " + strings.Join(r.Prompts, "+")) })
}

func run(u *harness.User, model *scripted.Server, args ...string) harness.Result {
	return u.Run(slices.Concat([]string{"run", "--profile", "write"}, scripted.Messages.Flags(model.URL), args)...)
}

type listed struct {
	ID, Name, Parent string
	Conversation     bool
}

func list(t testing.TB, u *harness.User, flags ...string) (all []listed) {
	t.Helper()
	must(t, json.Unmarshal([]byte(expect(t, u.Run(append([]string{"sessions", "list", "--json"}, flags...)...), 0, "[")), &all))
	return all
}

func ledgerOf(u *harness.User, id string) string {
	return filepath.Join(u.Home, ".local/state/bulkhead/sessions", id, "ledger.jsonl")
}

// console talks to a supervisor, as the terminal does.
type console struct {
	api.SessionInfo
	t        testing.TB
	running  *harness.Running
	requests io.WriteCloser
	events   *json.Decoder
	warnings string
}

func open(t testing.TB, u *harness.User, model *scripted.Server, which api.Open) *console {
	t.Helper()
	cmd := u.Program(filepath.Join(harness.Bin(t), "bulkhead-supervisor"))
	requests, err := cmd.StdinPipe()
	must(t, err)
	events, err := cmd.StdoutPipe()
	must(t, err)
	c := &console{t: t, running: u.Launch(cmd), requests: requests, events: json.NewDecoder(events)}
	t.Cleanup(func() { requests.Close() })
	flags := scripted.Messages.Flags(model.URL)
	value := func(flag string) string { return flags[slices.Index(flags, flag)+1] }
	must(t, json.NewEncoder(requests).Encode(u.Hello(api.Owner, api.Flags{Profile: "write", Provider: value("--provider"), Model: value("--model"), BaseURL: value("--base-url")})))
	which, warnings := u.Resolve(which)
	c.warnings = strings.Join(warnings, "\n")
	c.SessionInfo = *c.ask(api.Request{Open: &which}, api.EventSession).Session
	return c
}

func (c *console) ask(request api.Request, answer api.EventType) api.Event {
	c.t.Helper()
	must(c.t, json.NewEncoder(c.requests).Encode(request))
	for {
		var event api.Event
		must(c.t, c.events.Decode(&event))
		switch event.Type {
		case answer:
			return event
		case api.EventError:
			c.t.Fatal(event.Error)
		case api.EventWarning:
			c.warnings += event.Text + "\n"
		}
	}
}

func (c *console) say(prompt string) string {
	c.t.Helper()
	done := c.ask(api.Request{Prompt: &prompt}, api.EventDone).Done
	return done.Text + done.Reason
}

func (c *console) leave() {
	c.t.Helper()
	c.requests.Close()
	expect(c.t, c.running.Wait(), 0)
}
