//go:build linux

// Package settings tests `bulkhead config`, changes in a session, and the clouds, with the real programs.
package settings

import (
	"encoding/json"
	"io"
	"path/filepath"
	"strings"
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

// has checks each part. One that begins with ! must be absent.
func has(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			t.Errorf("%q should be there: %t, in\n%s", part, !absent, text)
		}
	}
}

func want(t *testing.T, r harness.Result, code int, parts ...string) {
	t.Helper()
	if r.Code != code {
		t.Fatalf("want exit status %d, got %s", code, r)
	}
	has(t, r.Stdout+r.Stderr, parts...)
}

func ledgerOf(u *harness.User) string { return u.Read(u.Ledgers()[0]) }

// session is a console's end of a real supervisor. It answers each approval with Session.
type session struct {
	t         *testing.T
	requests  *json.Encoder
	events    *json.Decoder
	approvals int
}

func open(t *testing.T, u *harness.User, flags api.Flags) *session {
	t.Helper()
	cmd := u.Program(filepath.Join(harness.Bin(t), "bulkhead-supervisor"))
	in, out := must(cmd.StdinPipe()), must(cmd.StdoutPipe())
	u.Launch(cmd)
	t.Cleanup(func() {
		in.Close()
		_, _ = io.Copy(io.Discard, out)
	})
	s := &session{t: t, requests: json.NewEncoder(in), events: json.NewDecoder(out)}
	s.send(u.Hello(api.Owner, flags))
	if e := s.ask(api.Request{Open: &api.Open{}}, api.EventSession); e.Error != nil {
		t.Fatal(e.Error)
	}
	return s
}

func (s *session) send(r api.Request) {
	if err := s.requests.Encode(r); err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) ask(r api.Request, answer api.EventType) api.Event {
	for s.send(r); ; {
		var e api.Event
		if err := s.events.Decode(&e); err != nil {
			s.t.Fatal(err)
		}
		if e.Type == api.EventApproval {
			s.approvals++
			s.send(api.Request{Answer: &api.Answer{Call: e.Call.ID, Choice: api.Session}})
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
