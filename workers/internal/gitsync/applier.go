package gitsync

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"

	"bulkhead/sandbox"
	"bulkhead/sandbox/scrub"
	"bulkhead/sandbox/stamp"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/link"
)

// maxNotes bounds what waits for the supervisor.
const maxNotes = 24

// Applier changes the user's repositories.
func Applier() sdk.Worker {
	a := &applier{}
	return sdk.Worker{Tools: []sdk.Tool{sdk.NewService(lookTool, a.look)}, Pipes: pipes{syncPipe: a.sync}}
}

type applier struct {
	mu    sync.Mutex
	told  json.RawMessage
	data  string
	repos []*users
	notes []string
}

// users is one of the user's own repositories.
type users struct {
	folder
	repo sandbox.Repo
	// seen is how it stood when the private one last took all of it, and wiring how its config and hooks stood at the survey.
	seen, wiring stamp.Stamp
}

func (a *applier) own(u *users, suffix string) string { return filepath.Join(a.data, u.repo.ID+suffix) }

func (a *applier) note(format string, args ...any) {
	if text := scrub.URLs(fmt.Sprintf(format, args...)); len(a.notes) < maxNotes && !slices.Contains(a.notes, text) {
		a.notes = append(a.notes, text)
	}
}

func problem(r sandbox.Repo, err error) string {
	return fmt.Sprintf("git in the sandbox is out of step with your repository at %q: %.600v\n"+
		"Its work is kept, and this is tried again with the next command.", r.Tree, err)
}

// learn takes the briefing, which comes with every request.
func (a *applier) learn(encoded json.RawMessage) error {
	if bytes.Equal(encoded, a.told) {
		return nil
	}
	var b brief
	a.told, a.repos = nil, nil
	if err := json.Unmarshal(encoded, &b); err != nil {
		return err
	}
	for _, m := range b.Mounts {
		if m.Purpose == sandbox.ForData {
			a.data = m.Path
		}
	}
	for _, r := range b.Repos {
		u := &users{repo: r, folder: folder{r.Dir, r.Common, filepath.Join(a.data, "empty"), widthOf(r)}}
		if err := json.Unmarshal(r.Wiring, &u.wiring); err != nil {
			return err
		}
		a.repos = append(a.repos, u)
	}
	a.told = encoded
	return nil
}

func (a *applier) look(_ context.Context, _ sdk.Call, briefing json.RawMessage) (found finding, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.learn(briefing); err != nil {
		return found, err
	}
	for _, u := range a.repos {
		found.Changed = found.Changed || !holds(&u.seen, a.own(u, ".seen"))
		found.Rewired = found.Rewired || !u.wiring.Holds()
		seen, _ := json.Marshal(u.seen) // it cannot fail
		found.Stamps = append(found.Stamps, seen, u.repo.Wiring)
	}
	found.Notes, a.notes = a.notes, nil
	return found, nil
}

func (a *applier) sync(ctx context.Context, briefing json.RawMessage, pipe *link.Pipe) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	defer func() { go debug.FreeOSMemory() }()
	if err := a.learn(briefing); err != nil {
		return err
	}
	w := newWire(pipe)
	for _, u := range a.repos {
		if err := a.serve(ctx, w, u); err != nil {
			return fmt.Errorf("the shell broke off: %w", err)
		}
	}
	return nil
}

// serve deals with one offer. An error is one of the stream: others become notes.
func (a *applier) serve(ctx context.Context, w wire, u *users) error {
	o, err := receive[offer](w, maxOffer)
	if err != nil {
		return err
	}
	for _, note := range o.Notes[:min(len(o.Notes), maxNotes/2)] {
		a.note("%.600s", note)
	}
	job := &applying{applier: a, users: u, offer: o}
	held, failed := lock(ctx, filepath.Join(a.data, "lock"), false)
	pack := io.Discard
	if failed == nil {
		defer held.Close()
		if o.Pack {
			if job.pack, failed = os.Create(filepath.Join(a.data, "pack")); failed == nil {
				defer os.Remove(job.pack.Name())
				defer job.pack.Close()
				pack = job.pack
			}
		}
	}
	if o.Pack {
		if err := w.copyTo(pack, maxPack); err != nil {
			return err
		}
	}
	if o.Idle && o.empty() && holds(&u.seen, a.own(u, ".seen")) {
		return send(w, answer{Skip: true})
	}
	var reply answer
	var seen stamp.Stamp
	if failed == nil {
		// Once begun, it is not cut short by the other side.
		reply, seen, failed = job.apply(context.WithoutCancel(ctx))
	}
	if failed != nil {
		a.note("%s", problem(u.repo, failed))
		return send(w, answer{Skip: true})
	}
	if err := send(w, reply); err != nil {
		return err
	}
	done, err := receive[receipt](w, maxState)
	if done.Problem != "" {
		a.note("%s", problem(u.repo, fmt.Errorf("%s", done.Problem)))
	}
	if u.seen = seen; err == nil && done.Whole {
		return saveStamp(a.own(u, ".seen"), seen)
	}
	u.seen = stamp.Stamp{}
	return err
}
