package soak

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/cmd/internal/harness"
	"bulkhead/supervisor/api"
)

// These hold, at a fixed moment, what the soak meets only by chance.

// turn has the model take one step.
func (c *console) turn(take step, each func(api.Event)) {
	c.send(api.Request{Prompt: new(c.model.begin([]step{take}, false))})
	c.follow(api.EventDone, each)
}

func TestNothingIsShownThatTheLedgerDidNotTake(t *testing.T) {
	if !inside(t) {
		return
	}
	w := newWorld(t, 1)
	c := w.attach()
	c.turn(func(m *model) { m.command("until test -e go; do sleep 0.01; done; rm go; seq 2000") }, func(e api.Event) {
		if e.Type == api.EventCall {
			harness.Eventually(t, "the command", func() bool { return w.Read(tally) != "" })
			must(t, w.homeDisk.fill(0, false))
			w.Write("go", "")
		}
	})
	must(t, w.homeDisk.free())
	if !strings.Contains(c.said.String(), `"result":{"text":"`+unrecorded) {
		t.Errorf("the console was not told that the result is unrecorded: %.3000s", &c.said)
	}
	// The same supervisor goes on, and the model must not hear that the command never ran.
	c.turn((*model).fetch, nil)
	if ran := w.model.calls[1]; !ran.worked() || !strings.Contains(ran.Result, "2000") {
		t.Errorf("the result was not kept: %s", ran)
	}

	// There is room for the order's record, and not for that of the agent's first news of it.
	room := unix.Rlimit{Cur: uint64(len(w.Read(w.ledger(w.session))) + 400), Max: unix.RLIM_INFINITY}
	must(t, unix.Prlimit(c.running.Cmd.Process.Pid, unix.RLIMIT_FSIZE, &room, nil))
	c.send(api.Request{Order: json.RawMessage(`{"compact":""}`)})
	c.follow(api.EventDone, nil)
	c.close()
	if !strings.Contains(w.Read(w.ledger(w.session)), `"kind":"order"`) {
		t.Error("the order was not taken")
	}
	w.hold(w.nothingLost(w.session), w.effectsOnce())
}

func TestACommitOnAFullDiskLeavesNoDraftsAndArrivesLater(t *testing.T) {
	if !inside(t) {
		return
	}
	w := newWorld(t, 1)
	c := w.attach()
	must(t, w.workDisk.fill(1, false))
	c.turn(func(m *model) {
		m.ask("bash", args{Command: "seq 9000 | git hash-object -w --stdin | xargs git tag numbers"}, "")
		m.commit()
	}, nil)
	if !fillWorkspace.shows(c.said.String(), 0) {
		t.Errorf("the disk was not full: %.3000s", &c.said)
	}
	w.hold(w.noLitter(), w.workDisk.free())
	c.turn(func(m *model) { m.command("true") }, nil)
	c.close()
	w.inspect()
}

func TestALedgerThatNeverBeganFailsNoAudit(t *testing.T) {
	if !inside(t) {
		return
	}
	w := newWorld(t, 1)
	w.run(w.model.begin([]step{(*model).create}, false)).close()
	must(t, w.homeDisk.fill(0, false))
	refused := w.Run("undo")
	must(t, w.homeDisk.free())
	if !strings.Contains(refused.Stderr, unrecorded) || len(w.Ledgers()) != 1 {
		t.Errorf("an undo on a full disk left the ledgers %q: %s", w.Ledgers(), refused)
	}

	const killed = "20260101-000000-killed"
	w.Write(w.ledger(killed), "")
	if all := w.Run("audit", "verify"); all.Code != 0 || !strings.Contains(all.Stderr, killed+" is empty") {
		t.Errorf("among all it should only be named: %s", all)
	}
	finds(t, w.verified(killed), "the ledger is empty")
}

func TestARecoveryRemovesTheDraftsThatAKillLeft(t *testing.T) {
	if !inside(t) {
		return
	}
	w := newWorld(t, 1)
	w.mend()
	find := func(pattern string) string {
		paths, _ := filepath.Glob(filepath.Join(w.state, pattern))
		if len(paths) != 1 {
			t.Fatalf("%s matches %q", pattern, paths)
		}
		return paths[0]
	}
	private := find("projects/*/data/git/*/private")
	for _, path := range []string{
		find("store/memory.db") + ".new-KILLED", private + "/objects/ab/tmp_obj_killed", private + "/bulkhead/index.new", private + "/MERGE_MSG.bulkhead",
		".git/index.bulkhead-next.bulkhead", strings.TrimSuffix(find("projects/*/data/*/*.seen"), "seen") + "applying",
	} {
		must(t, os.Chtimes(w.Write(path, ""), time.Time{}, time.Now().Add(-time.Second)))
	}
	must(t, os.Mkdir(filepath.Join(w.state, "plugin-dir123"), 0o700))
	draft := w.Write("sub/.bulkhead-KILLED.tmp", "half")
	finds(t, w.noLitter(), "a temporary file")

	c := w.run(w.model.begin([]step{(*model).commit, (*model).delegate, (*model).remember}, false))
	c.close()
	w.inspect()
	if tracked, err := w.git("ls-files"); err != nil || strings.Contains(tracked, filepath.Base(draft)) {
		t.Errorf("the commit has the draft (%v):\n%s", err, tracked)
	}
}
