//go:build unix

package sessions

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
)

func age(t *testing.T, path string, days float64) {
	t.Helper()
	then := time.Now().Add(-time.Duration(days * float64(24*time.Hour)))
	harness.Must(t, os.Chtimes(path, then, then))
}

func TestTheRecentSessionResumesOnlyIfItCan(t *testing.T) {
	t.Parallel()
	u, model, recent := harness.New(t), parrot(t), api.Open{Recent: true}
	idle := open(t, u, model, recent)
	idle.ask(api.Request{Rename: new("nothing yet")}, api.EventSession)
	if idle.leave(); idle.Resumed || len(u.Ledgers()) != 0 {
		t.Fatalf("leaving without a prompt left %q", u.Ledgers())
	}
	harness.Expect(t, run(u, model, "one"), 0)
	id := list(t, u)[0].ID
	path := ledgerOf(u, id)
	harness.Expect(t, u.Run("undo"), 1) // its ledger is newer, and no conversation

	age(t, path, 6.9)
	first := open(t, u, model, recent)
	if got := first.say("two"); first.ID != id || !first.Resumed || got != "heard one+two" {
		t.Fatalf("%+v said %q", first.SessionInfo, got)
	}
	wantNew := func(warning ...string) {
		t.Helper()
		before := u.Read(path)
		c := open(t, u, model, recent)
		c.ask(api.Request{Status: true}, api.EventStatus)
		c.leave()
		harness.Expect(t, harness.Result{Stderr: c.warnings}, 0, warning...)
		if c.ID == id || c.Resumed || u.Read(path) != before {
			t.Fatalf("it opened %+v", c.SessionInfo)
		}
	}
	wantNew(id, "another Bulkhead")
	harness.Expect(t, run(u, model, "--resume", id, "three"), 1, "another Bulkhead")
	if scratch, _ := filepath.Glob(filepath.Join(u.Home, ".cache/bulkhead/*/scratch", id)); len(scratch) != 1 {
		t.Error("the refused instance removed the live one's scratch folder")
	}
	first.leave()

	age(t, path, 7.1)
	wantNew()
	whole := u.Read(path)
	for warning, content := range map[string]string{
		"is bad":           strings.Replace(whole, "heard one+two", "heard one+six", 1),
		"format version 2": strings.ReplaceAll(whole, `{"v":1,"seq"`, `{"v":2,"seq"`),
		"cannot be read":   "rubbish\n" + whole,
	} {
		u.Write(path, content)
		wantNew(id, warning)
	}
	u.Write(path, "rubbish\n"+whole)
	harness.Expect(t, run(u, model, "--continue", "--output", "stream-json", "three"), 2, `{"type":"warning","text":"session `+id+" is passed over", "no session to continue")
	u.Write(path, whole)
	age(t, path, 100)
	harness.Expect(t, run(u, model, "--continue", "three"), 0, "heard one+two+three")
}

func TestAForkOfALiveSessionHasItsOwnChain(t *testing.T) {
	t.Parallel()
	u, model := harness.New(t), parrot(t)
	parent := open(t, u, model, api.Open{})
	parent.say("one")
	if named := parent.ask(api.Request{Rename: new(" Parser\nfix ")}, api.EventSession).Session; named.Name != "Parser fix" || named.Model == "" {
		t.Fatalf("%+v", named)
	}
	fork := open(t, u, model, api.Open{Resume: parent.ID, Fork: true})
	if got := fork.say("left"); got != "heard one+left" || fork.ID == parent.ID || fork.Name != "" {
		t.Fatalf("%+v said %q", fork.SessionInfo, got)
	}
	fork.leave()
	if got := parent.say("right"); got != "heard one+right" {
		t.Fatal(got)
	}
	parent.leave()
	if all := list(t, u); len(all) != 2 || all[0].Name != "Parser fix" || all[1].Parent != parent.ID {
		t.Fatalf("%+v", all)
	}
	harness.Expect(t, u.Run("audit", "verify"), 0, parent.ID, fork.ID)
	harness.Expect(t, u.Run("audit", "verify", "parser FIX"), 0, parent.ID)
	harness.Expect(t, run(u, model, "--resume", "parser fix", "on"), 0, "heard one+right+on")
	harness.Expect(t, run(u, model, "--resume", "2", "on"), 2, "fits 2 sessions")
	harness.Expect(t, u.Run("sessions", "delete", "Parser fix"), 0, parent.ID)
	harness.Expect(t, run(u, model, "--resume", "2", "on"), 0, "heard one+left+on")
}

func TestWhatTheModelHasReadSurvivesAResumeAndAFork(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Write("read", `,"seen":{"path":"unread"}`)
	u.Write("unread", "old")
	write := func(path string) scripted.Call {
		return scripted.Use("write", catalog.WriteArgs{Path: path, Content: "new"})
	}
	model := harness.Model(t, scripted.Steps(scripted.Do(scripted.Use("read", catalog.ReadArgs{Path: "read"})), scripted.Say("."),
		scripted.Do(write("read"), write("unread")), scripted.Say("."),
		scripted.Do(scripted.Use("write", catalog.WriteArgs{Path: "read", Content: "newer"})), scripted.Say(".")))
	harness.Expect(t, run(u, model, "look"), 0)
	harness.Expect(t, run(u, model, "--continue", "change"), 0)
	if u.Read("read") != "new" || u.Read("unread") != "old" {
		t.Fatal("want only the file that was read to be replaced")
	}
	if open(t, u, model, api.Open{Continue: true, Fork: true}).say("again"); u.Read("read") != "newer" {
		t.Error("the fork does not know the file")
	}
}
