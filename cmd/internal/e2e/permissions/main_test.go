// Package permissions tests rules, attachments and the requests of an interactive console, with the real programs.
package permissions

import (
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
	u.Settings(settings)
	return u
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

// open has a session open, as its owner.
func open(t *testing.T, u *harness.User, protocol scripted.Protocol, model *scripted.Server, which api.Open, hosts ...string) *harness.Console {
	t.Helper()
	flags := api.Flags{Provider: string(protocol), Model: "scripted", BaseURL: protocol.Flags(model.URL)[5], AllowHost: hosts}
	c := u.Console(api.Owner, flags)
	which, _ = u.Resolve(which)
	c.Ask(api.Request{Open: &which}, api.EventSession)
	return c
}
