//go:build linux

// Package settings tests `bulkhead config`, changes in a session, and the clouds, with the real programs.
package settings

import (
	"path/filepath"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func user(t *testing.T, env ...string) *harness.User {
	u := harness.Ordinary(t)
	u.Env = append(append(u.Env, "PATH=/usr/bin:/bin"), env...)
	return u
}

func fileOf(u *harness.User) string { return filepath.Join(u.Home, ".config/bulkhead/config.toml") }

func bash(command string) scripted.Reply {
	return scripted.Do(scripted.Use("bash", catalog.BashArgs{Command: command}))
}

func want(t *testing.T, r harness.Result, code int, parts ...string) {
	t.Helper()
	if r.Code != code {
		t.Fatalf("want exit status %d, got %s", code, r)
	}
	harness.Fits(t, r.Stdout+r.Stderr, parts...)
}

func ledgerOf(u *harness.User) string { return u.Read(u.Ledgers()[0]) }

// session is a console's end of a real supervisor. It answers each approval with Session.
type session struct {
	*harness.Console
	approvals int
}

func open(t *testing.T, u *harness.User, flags api.Flags) *session {
	t.Helper()
	s := &session{Console: u.Console(api.Owner, flags)}
	if e := s.ask(api.Request{Open: &api.Open{}}, api.EventSession); e.Error != nil {
		t.Fatal(e.Error)
	}
	return s
}

func (s *session) ask(r api.Request, answer api.EventType) api.Event {
	for s.Send(r); ; {
		if e := s.Next(); e.Type == api.EventApproval {
			s.approvals++
			s.Send(api.Request{Answer: &api.Answer{Call: e.Call.ID, Choice: api.Session}})
		} else if e.Type == answer || e.Error != nil {
			return e
		}
	}
}

// prompt returns the answer, or why there is none.
func (s *session) prompt(text string) string {
	e := s.ask(api.Request{Prompt: &text}, api.EventDone)
	if e.Error != nil {
		return e.Error.Message
	}
	return e.Done.Text + e.Done.Reason
}

// configure returns what holds now, or why nothing changed.
func (s *session) configure(flags api.Flags) string {
	e := s.ask(api.Request{Configure: &flags}, api.EventSession)
	if e.Error != nil {
		return e.Error.Message
	}
	return e.Session.Provider + " " + e.Session.Model + " " + e.Session.Profile
}
