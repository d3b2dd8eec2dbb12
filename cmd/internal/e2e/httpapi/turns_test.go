//go:build linux

package httpapi

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/cmd/internal/served"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk/wire"
)

func TestAnApprovalOutlivesItsClientAndAnIdleSessionHoldsNoProcess(t *testing.T) {
	s := newServer(t)
	c := s.token("laptop")
	work := c.create()
	if tree := s.running.Tree(); len(tree) != 1 {
		t.Errorf("a new session has processes: %v", tree)
	}
	asked := work.prompt(use("write", catalog.WriteArgs{Path: "a.txt", Content: "one\n"})).until(api.EventApproval)
	harness.Has(t, asked.Call.Change.Diff, "+one")
	harness.Must(t, work.stream.Close())
	busy := s.running.Tree()[1:]
	if len(busy) < 2 {
		t.Errorf("a session at work has only %v", busy)
	}

	work = c.join(work.id, asked.ID)
	harness.Has(t, c.want(http.StatusOK, "GET", work.path+"/approvals", ""), string(asked.JSON))
	c.want(http.StatusConflict, "POST", work.path+"/prompts", `{"text":"more"}`)
	approval := work.path + "/approvals/" + asked.Call.ID
	c.want(http.StatusForbidden, "POST", approval, `{"choice":"always"}`)
	c.want(http.StatusBadRequest, "POST", approval, `{"choice":"maybe"}`)
	c.want(http.StatusNoContent, "POST", approval, `{"choice":"once"}`)
	c.want(http.StatusNotFound, "POST", approval, `{"choice":"once"}`)
	if work.ends(wire.StopDone, ""); s.Read("a.txt") != "one\n" {
		t.Error("the file was not written")
	}
	if tree := s.running.Tree(); len(tree) != 1 || slices.ContainsFunc(busy, proctree.Process.Alive) {
		t.Errorf("an idle session has processes: %v", tree)
	}
	harness.Has(t, c.want(http.StatusOK, "GET", work.path, ""), `"state":"idle"`, `"creator":"token:laptop"`)

	// An answer for the session outlasts the supervisor that heard it, until it is forgotten.
	work.prompt(bash("touch b")).answer("session").ends(wire.StopDone, "")
	work.says(bash("touch b"), wire.StopDone, "")
	work.says("/permissions", wire.StopDone, "touch")
	rule := work.seen[slices.IndexFunc(work.seen, func(e served.Event) bool { return e.Type == "note" })].Text
	_, rule, _ = strings.Cut(rule, "session  ")
	rule, _, _ = strings.Cut(rule, "\n")
	work.says("/permissions forget "+rule, wire.StopDone, "Forgot")
	work.prompt(bash("touch b")).answer("no").ends(wire.StopDone, "refused")

	work.prompt(bash("touch c")).until(api.EventApproval)
	c.want(http.StatusNoContent, "POST", work.path+"/cancel", "")
	work.ends(wire.StopInterrupted, "")
	harness.Has(t, c.want(http.StatusOK, "GET", work.path+"/approvals", ""), `"approvals":[]`)
	if r := s.Run("audit", "verify", work.id); r.Code != 0 {
		t.Error(r)
	}
}

func TestKillingTheServerLosesNoSession(t *testing.T) {
	s := newServer(t)
	c := s.token("laptop")
	work, asking, unused := c.create(), c.create(), c.create()
	work.says("first", wire.StopDone, "first")
	seen := work.seen
	last := work.prompt("stall").until(api.EventText)
	seen = append(seen, work.seen...)
	asked := asking.prompt(bash("touch a")).until(api.EventApproval)
	tree := s.running.Tree()
	harness.Must(t, s.running.Cmd.Process.Kill())
	s.running.Wait()
	harness.Eventually(t, "the end of every worker", func() bool { return !slices.ContainsFunc(tree, proctree.Process.Alive) })

	s.start()
	c = s.holding(c.Token)
	harness.Has(t, c.want(http.StatusOK, "GET", "/sessions", ""), work.id, asking.id, unused.id)
	work = c.join(work.id, last.ID)
	work.ends(wire.StopInterrupted, "the server stopped")
	work.says("third", wire.StopDone, "first")
	again := c.join(work.id, 0)
	for _, before := range seen {
		if e, err := again.stream.Next(); err != nil || !bytes.Equal(e.JSON, before.JSON) {
			t.Fatalf("%s is now %s (%v)", before.JSON, e.JSON, err)
		}
	}
	c.join(asking.id, asked.ID).ends(wire.StopInterrupted, "the server stopped")
	c.want(http.StatusNotFound, "POST", asking.path+"/approvals/"+asked.Call.ID, `{"choice":"once"}`)
	c.want(http.StatusBadRequest, "GET", asking.path+"/events?after=9999", "")

	// A stop in good order tells the streams first.
	work.prompt("stall").until(api.EventText)
	harness.Must(t, s.running.Cmd.Process.Signal(syscall.SIGTERM))
	work.ends(wire.StopInterrupted, "the server stopped")
	if r := s.running.Wait(); r.Code != 0 {
		t.Error(r)
	}
	if r := s.Run("audit", "verify"); r.Code != 0 {
		t.Error(r)
	}
}

func TestAClientThatReadsNothingHoldsUpNoSession(t *testing.T) {
	s := newServer(t)
	c := s.token("laptop")
	work := c.create()
	stuck, err := net.Dial("tcp", strings.TrimPrefix(s.url, "http://"))
	harness.Must(t, err)
	defer stuck.Close()
	harness.Must(t, stuck.(*net.TCPConn).SetReadBuffer(4096))
	fmt.Fprintf(stuck, "GET /api/v1%s/events HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\n\r\n", work.path, c.Token)
	late := c.join(work.id, 0)
	// Each is refused with no supervisor's work, and together they are more than any socket holds.
	for range 4 {
		work.says("/login "+strings.Repeat("x", 2_000_000), wire.StopFailed, "owner")
	}
	work.says("hello", wire.StopDone, "hello")
	for range 4 {
		late.ends(wire.StopFailed, "owner")
	}
	late.ends(wire.StopDone, "hello")
	harness.Must(t, s.running.Cmd.Process.Signal(syscall.SIGTERM))
	if r := s.running.Wait(); r.Code != 0 {
		t.Error(r)
	}
}

func TestAFaultInTheSettingsEndsTheTurnAndLeavesNoLedger(t *testing.T) {
	s := newServer(t)
	work := s.token("laptop").create()
	settings := s.Home + "/.config/bulkhead/config.toml"
	s.Write(settings, "profle = 1\n")
	work.says("hello", wire.StopFailed, "profle")
	if ledgers := s.Ledgers(); len(ledgers) > 0 {
		t.Errorf("there are ledgers: %q", ledgers)
	}
	s.Write(settings, "")
	if work.says("hello", wire.StopDone, "hello"); work.opened().Resumed {
		t.Error("the first turn counts as resumed")
	}
}

func TestATerminalsSessionCanOnlyBeRead(t *testing.T) {
	s := newServer(t)
	if r := s.Run(append([]string{"run", "from a terminal", "--allow-read", s.Root + "/tmp"}, scripted.Messages.Flags(s.model.URL)...)...); r.Code != 0 {
		t.Fatal(r)
	}
	c := s.token("laptop", "--profile", "write")
	list, err := served.Call[struct{ Sessions []struct{ ID string } }](c.ctx, c.Client, "GET", "/sessions", "")
	if harness.Must(t, err); len(list.Sessions) != 1 {
		t.Fatal(list)
	}
	old := c.join(list.Sessions[0].ID, 0)
	old.ends(wire.StopDone, "from a terminal")
	harness.Has(t, c.want(http.StatusOK, "GET", old.path, ""), `"read_only":true`)
	c.want(http.StatusForbidden, "POST", old.path+"/prompts", `{"text":"go on"}`)
}

func TestAWorkerWithNoStateEndsOnceItsCallIsServed(t *testing.T) {
	s := newServer(t)
	s.Write("a.txt", "one\n")
	read := use("read", catalog.ReadArgs{Path: "a.txt"})
	work := s.token("laptop").create().prompt(read + "\n" + bash("touch b") + "\n" + read)
	asked := work.until(api.EventApproval)
	has := func(worker string) bool {
		return slices.ContainsFunc(s.running.Tree(), func(p proctree.Process) bool { return slices.Contains(p.Args, worker) })
	}
	if !has("agent") || has("read") {
		t.Errorf("while the next call waits: %v", s.running.Tree())
	}
	work.want(http.StatusNoContent, "POST", work.path+"/approvals/"+asked.Call.ID, `{"choice":"once"}`)
	work.ends(wire.StopDone, "one")
}
