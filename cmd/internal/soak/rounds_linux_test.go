package soak

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// round has a fault strike in one turn, and the next turn recover from it.
func (w *world) round(f fault) {
	w.model.strays = true
	// One supervisor can have both turns, if the fault spares it.
	if !slices.Contains([]fault{killSupervisor, killConsole, cutConsole}, f) && w.random.IntN(2) == 0 {
		c := w.attach()
		c.endure(f)
		c.mend()
		c.close()
	} else {
		after := w.random.IntN(16)
		if f == cutConsole {
			after++ // or the session's id would be lost
		}
		c := w.run(w.model.begin(mixed(w.random, 4+w.random.IntN(12)), true))
		s := c.arm(f, after)
		c.follow(api.EventDone, s.see)
		status := c.close().Code
		c.count(s, status)
		// A session that ends before its first prompt is not kept.
		if !slices.Contains(w.Ledgers(), w.ledger(w.session)) && len(w.promises(w.session).records) <= 1 {
			delete(w.promised, w.session)
			w.session = ""
		}
		w.mend()
	}
	w.inspect()
}

// count ends a fault, and looks at the files before anything can mend them.
func (c *console) count(s *strike, status int) {
	if c.freshShell = false; s.disarm(c.world) {
		if c.struck[s.fault]++; s.shows(c.said.String(), status) {
			c.noticed[s.fault]++
		}
	}
	c.hold(c.wholeFiles(), noCrash(c.said.String()))
	c.look()
}

// endure is a turn with a fault, in a supervisor that must outlive it.
func (c *console) endure(f fault) {
	c.said.Reset()
	c.send(api.Request{Prompt: new(c.model.begin(mixed(c.random, 4+c.random.IntN(12)), true))})
	s := c.arm(f, 1+c.random.IntN(12))
	if c.follow(api.EventDone, s.see); c.ended {
		c.hold(c.failure("the supervisor ended"))
	}
	c.count(s, 0)
}

// mend is a turn with no fault, in which every call must work.
func (c *console) mend() {
	c.beforeTurn = c.look()
	c.send(api.Request{Prompt: new(c.model.begin(rollCall(c.random), false))})
	c.hold(c.recovered(c.follow(api.EventDone, nil)))
}

// mend resumes the session for such a turn.
func (w *world) mend() {
	w.beforeTurn = w.look()
	c := w.run(w.model.begin(rollCall(w.random), false))
	last := c.follow(api.EventDone, nil)
	if result := c.close(); result.Code != 0 {
		w.hold(c.failure(fmt.Sprint("with no fault, bulkhead ended with status ", result.Code)))
	}
	w.freshShell = true
	w.hold(w.recovered(last))
}

func (w *world) recovered(last api.Event) error {
	if w.recoveries++; last.Done == nil || last.Done.Stop != wire.StopDone {
		return errors.New("a turn with no fault did not end well")
	}
	return w.model.allWorked()
}

// inspect runs the checks that hold after a recovery.
func (w *world) inspect() {
	w.hold(w.verified(w.session), w.nothingLost(w.session), w.wholeFiles(), w.noLitter(), w.effectsOnce(), w.filesFollowCalls())
}

// undo takes back the latest turn with `bulkhead undo`, which meets a fault if one is named.
func (w *world) undo(f fault) {
	before := w.Ledgers()
	c := w.start(w.Command("undo", "--force"))
	if f != "" {
		s := c.arm(f, 0)
		c.follow(api.EventDone, nil)
		status := c.close().Code
		w.hold(w.takenBack(status == 0))
		c.count(s, status)
		w.mend()
	} else if c.close().Code != 0 {
		w.hold(c.failure("an undo with no fault failed"))
	} else {
		w.hold(w.takenBack(true))
		// It has a ledger of its own.
		fresh := slices.DeleteFunc(w.Ledgers(), func(path string) bool { return slices.Contains(before, path) })
		if len(fresh) != 1 {
			w.hold(fmt.Errorf("an undo made the ledgers %q", fresh))
		}
		w.promises(filepath.Base(filepath.Dir(fresh[0]))).records["undone"]++
	}
	w.calls, w.undos = w.calls+1, w.undos+1
	w.inspect()
}

// undo takes back the latest turn, from within the session.
func (c *console) undo() {
	c.hold(c.wholeFiles(), c.filesFollowCalls())
	c.send(api.Request{Undo: &api.Undo{Force: true}})
	if last := c.follow(api.EventUndo, nil); last.Undo == nil || last.Undo.Unfinished {
		c.hold(c.failure("an undo with no fault failed"))
	}
	c.hold(c.takenBack(true))
	c.calls, c.undos = c.calls+1, c.undos+1
}

// stretch keeps one supervisor for so many calls and these faults, and returns what it held between turns.
func (w *world) stretch(calls int, kinds ...fault) (samples []sample) {
	w.session, w.model.strays = "", false
	c := w.attach()
	for end := w.calls + calls; w.calls < end || len(samples) < leastSamples; {
		for _, f := range kinds {
			c.endure(f)
		}
		c.mend()
		// How many idle connections are kept depends on chance. One that has leaked stays open after this.
		for _, server := range w.servers {
			server.CloseClientConnections()
		}
		s, err := atRest(c.running.Cmd.Process.Pid)
		w.hold(err)
		samples = append(samples, s)
		c.undo()
	}
	c.close()
	w.inspect()
	w.session = ""
	return samples
}

// finish runs the checks that hold at the end, on every session.
func (w *world) finish() {
	w.mend()
	w.inspect()
	for session := range w.promised {
		w.hold(w.nothingLost(session))
	}
	_, damage := w.git("fsck", "--strict", "--no-dangling")
	w.hold(damage, w.verified(), w.model.nothingRejected(), noProcesses(patience), w.noMounts(), w.noRaces())
	if result := w.Run("--cleanup-storage"); result.Code != 0 {
		w.hold(fmt.Errorf("the cleanup fails: %s", result))
	}
	w.hold(w.noScratch())
}
