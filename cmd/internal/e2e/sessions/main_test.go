//go:build unix

// Package sessions tests saved sessions and projects with the real programs.
package sessions

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
)

func TestMain(m *testing.M) { harness.Main(m) }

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
	harness.Must(t, json.Unmarshal([]byte(harness.Expect(t, u.Run(append([]string{"sessions", "list", "--json"}, flags...)...), 0, "[")), &all))
	return all
}

func ledgerOf(u *harness.User, id string) string {
	return filepath.Join(u.Home, ".local/state/bulkhead/sessions", id, "ledger.jsonl")
}

// console talks to a supervisor, as the terminal does.
type console struct {
	api.SessionInfo
	*harness.Console
	t        testing.TB
	warnings string
}

func open(t testing.TB, u *harness.User, model *scripted.Server, which api.Open) *console {
	t.Helper()
	flags := scripted.Messages.Flags(model.URL)
	value := func(flag string) string { return flags[slices.Index(flags, flag)+1] }
	c := &console{t: t, Console: u.Console(api.Owner, api.Flags{Profile: "write", Provider: value("--provider"), Model: value("--model"), BaseURL: value("--base-url")})}
	which, warnings := u.Resolve(which)
	c.warnings = strings.Join(warnings, "\n")
	c.SessionInfo = *c.ask(api.Request{Open: &which}, api.EventSession).Session
	return c
}

func (c *console) ask(request api.Request, answer api.EventType) api.Event {
	c.t.Helper()
	c.Send(request)
	for {
		switch event := c.Next(); event.Type {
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
	harness.Expect(c.t, c.Close(), 0)
}
