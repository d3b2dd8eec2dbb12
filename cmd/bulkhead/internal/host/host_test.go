//go:build unix

package host

import (
	"bytes"
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func laptop() Cap {
	return Cap{Name: "token:laptop", Workspace: "/home/you/app", Profile: "ask", Hosts: []string{"example.com"}, Approver: true}
}

// newHost has turns that end when connect returns, with its error.
func newHost(t *testing.T, connect func(api.Role, api.Flags) error) *Host {
	h, err := New(Options{Connect: func(role api.Role, flags api.Flags, _ func(string)) (Supervisor, func(), error) {
		return nil, nil, connect(role, flags)
	}})
	must(t, err)
	t.Cleanup(h.Close)
	return h
}

func ownHome(t *testing.T) {
	for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME"} {
		t.Setenv(name, t.TempDir())
	}
}

var errNoSupervisor = errors.New("no supervisor")

func unconnected(api.Role, api.Flags) error { return errNoSupervisor }

func sampleSession(t *testing.T) *Session {
	ownHome(t)
	s := &Session{host: newHost(t, unconnected), who: laptop(), id: "20260102-030405-sample"}
	must(t, os.CopyFS(s.file(""), os.DirFS("testdata/v1")))
	return s
}

// past is the events so far.
func past(t *testing.T, s *Session) (all []Event) {
	info, err := s.Info()
	if must(t, err); info.LastEvent == 0 {
		return nil
	}
	for event, err := range s.Events(t.Context(), 0) {
		must(t, err)
		if all = append(all, event); event.ID != int64(len(all)) {
			t.Fatalf("event %d has the id %d", len(all), event.ID)
		} else if event.ID == info.LastEvent {
			break
		}
	}
	return all
}

func TestTheSampleOfVersion1Opens(t *testing.T) {
	s := sampleSession(t)
	want := record{1, "token:laptop", time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC), "/home/you/app", "ask", []string{"example.com"}, "plan", []string{"bash(go test *)"}}
	if got, err := s.drivable(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if all := past(t, s); len(all) != 3 || all[0].Text != "Hello" || all[2].Done.Usage.Cost != 0.5 {
		t.Errorf("got %+v", all)
	}
	want.Version = 2
	must(t, s.save(want))
	if _, err := s.Prompt("more"); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a later version gives %v", err)
	}
}

func TestEventsCutAtAnyByteGoOnWithNoGap(t *testing.T) {
	s := sampleSession(t)
	whole, err := os.ReadFile(s.file(eventsFile))
	must(t, err)
	for cut := range len(whole) + 1 {
		must(t, os.WriteFile(s.file(eventsFile), whole[:cut], 0o600))
		found, err := s.host.Session(s.who, s.id)
		must(t, err)
		all, kept := past(t, found), bytes.Count(whole[:cut], []byte("\n"))
		if kept == 1 || kept == 2 {
			if len(all) != kept+1 || all[kept].Done.Stop != wire.StopInterrupted {
				t.Fatalf("cut at %d: %+v", cut, all)
			}
		} else if len(all) != kept {
			t.Fatalf("cut at %d: %+v", cut, all)
		}
	}
	must(t, os.WriteFile(s.file(eventsFile), append(whole, `{"id":4,"time":"`+strings.Repeat("torn", 5000)...), 0o600))
	if done, err := s.Run(t.Context(), strings.Repeat("long ", 50_000), nil); err != nil || done.Reason != errNoSupervisor.Error() || len(past(t, s)) != 5 {
		t.Errorf("got %+v, %v", done, err)
	}
}

func FuzzLines(f *testing.F) {
	f.Add([]byte("a\n\nbc\nd"), 3)
	f.Add([]byte("x"), 20_000)
	f.Fuzz(func(t *testing.T, piece []byte, times int) {
		data := bytes.Repeat(piece, min(max(times, 1), 1<<17/(len(piece)+1)))
		var got []byte
		for lines := (lineReader{from: bytes.NewReader(data)}); ; {
			found, err := lines.next()
			if must(t, err); found == nil {
				break
			}
			got = append(append(got, bytes.Join(found, []byte("\n"))...), '\n')
		}
		if !bytes.Equal(got, data[:bytes.LastIndexByte(data, '\n')+1]) {
			t.Errorf("got %q", got)
		}
	})
}

func TestOnlyAWholeIDOfTheWorkspaceFindsASession(t *testing.T) {
	s := sampleSession(t)
	for _, id := range []string{"", ".", "..", "20260102", "../sessions/" + s.id, "a/../" + s.id, s.id + "/", strings.ToUpper(s.id)} {
		if _, err := s.host.Session(laptop(), id); !errors.Is(err, ErrNotFound) {
			t.Errorf("%q gives %v", id, err)
		}
	}
	for workspace, want := range map[string]error{"/home/you/app": nil, "/home/you": ErrNotFound, "/home/you/app/sub": ErrNotFound, "": ErrInvalid} {
		who := laptop()
		who.Workspace = workspace
		if _, err := s.host.Session(who, s.id); !errors.Is(err, want) {
			t.Errorf("%q gives %v", workspace, err)
		}
	}
}

func TestASupervisorGetsTheStricterLimitsAndNeverTheOwnersRole(t *testing.T) {
	ownHome(t)
	for _, c := range []struct {
		server   api.Flags
		approver bool
		role     api.Role
		profile  string
		cost     float64
	}{
		{api.Flags{}, true, api.Approver, "write", 2},
		{api.Flags{Profile: "minimal", MaxCost: new(1.0)}, false, api.Caller, "minimal", 1},
		{api.Flags{Profile: "write", MaxCost: new(0.0)}, false, api.Caller, "write", 2},
	} {
		h := newHost(t, func(role api.Role, flags api.Flags) error {
			if role != c.role || flags.Profile != c.profile || *flags.MaxCost != c.cost || !slices.Equal(flags.AllowHost, []string{"example.com"}) {
				t.Errorf("%+v gives %v, %+v", c, role, flags)
			}
			return errNoSupervisor
		})
		h.options.Flags = c.server
		who := laptop()
		who.Profile, who.MaxCost, who.Approver = "write", 2, c.approver
		s, err := h.Create(who)
		must(t, err)
		_, err = s.Run(t.Context(), "go", nil)
		must(t, err)
	}
}

func TestAPanicCostsOneTurn(t *testing.T) {
	ownHome(t)
	s, err := newHost(t, func(api.Role, api.Flags) error { panic("a bug") }).Create(laptop())
	must(t, err)
	for range 2 {
		if done, err := s.Run(t.Context(), "go", nil); err != nil || done.Stop != wire.StopFailed {
			t.Errorf("got %+v, %v", done, err)
		}
	}
}

func TestSessionsAtWorkAreLimitedAndLockedAgainstOtherHosts(t *testing.T) {
	ownHome(t)
	held, release := context.WithCancel(t.Context())
	h := newHost(t, func(api.Role, api.Flags) error { <-held.Done(); return errNoSupervisor })
	var first, last *Session
	for i := range maxActive + 1 {
		var err error
		last, err = h.Create(laptop())
		if must(t, err); i == 0 {
			first = last
		}
		if _, err = last.Prompt("go"); errors.Is(err, ErrLimit) != (i == maxActive) {
			t.Fatalf("session %d gives %v", i, err)
		}
	}
	beside, err := newHost(t, unconnected).Session(laptop(), first.id)
	must(t, err)
	if _, err := beside.Prompt("go"); !errors.Is(err, ErrBusy) || len(past(t, beside)) != 1 {
		t.Errorf("another host gets %v, and sees %+v", err, past(t, beside))
	}
	release()
	h.running.Wait()
	for _, s := range []*Session{last, beside} {
		_, err := s.Run(t.Context(), "go", nil)
		must(t, err)
	}
}

func TestSessionsThatNeverBeganDoNotPileUp(t *testing.T) {
	old := sampleSession(t)
	h := newHost(t, unconnected)
	if _, err := h.Session(laptop(), old.id); !errors.Is(err, ErrNotFound) {
		t.Errorf("an old session with no ledger gives %v", err)
	}
	used, err := h.Create(laptop())
	must(t, err)
	_, err = used.Run(t.Context(), "go", nil)
	must(t, err)
	for range maxUnused + 3 {
		_, err := h.Create(laptop())
		must(t, err)
	}
	if all, err := newHost(t, unconnected).List(laptop()); len(all) != maxUnused+1 || all[maxUnused].ID != used.id {
		t.Errorf("%d are left, %v", len(all), err)
	}
}
