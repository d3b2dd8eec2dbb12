// Package warden watches the workspace. It finds the files to hide, and keeps
// commands from leaving anything for the user's own git to run. It trusts the
// supervisor and its own data folder. It trusts nothing in the workspace, which
// may change at any moment, and it runs no program.
//
// It scans once, beside the first model request, and then follows inotify, with one
// watch for each folder. A read asks it nothing unless it has announced a change.
// Around a command the shell asks it through package bell. When events are lost it
// scans again. When watches run out, on network and FUSE file systems, for `bulkhead
// exec` and on other systems, it checks each folder's times instead.
package warden

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"bulkhead/sandbox"
	"bulkhead/workers/internal/bell"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/link"
	"bulkhead/workers/sdk/wire"
)

// Worker serves the warden.
func Worker() sdk.Worker {
	return sdk.Worker{Pipes: map[string]func(context.Context, json.RawMessage, *link.Pipe) error{wire.PipeWatch: serve}}
}

// watchArgs is the supervisor's word, with the launcher's unpacked.
type watchArgs struct {
	wire.WatchArgs
	sandbox.WardenBriefing
}

func serve(_ context.Context, encoded json.RawMessage, pipe *link.Pipe) error {
	var args watchArgs
	if err := json.Unmarshal(encoded, &args.WatchArgs); err != nil {
		return err
	}
	if err := json.Unmarshal(args.Machine, &args.WardenBriefing); err != nil {
		return err
	}
	if args.Scope.Data == "" {
		return errors.New("the warden has no data folder")
	}
	debug.SetGCPercent(25) // a scan leaves much garbage, and little else
	in, p := json.NewDecoder(pipe), &post{warden: newWarden(args), out: json.NewEncoder(pipe)}
	if n := p.tree.notifier; n != nil {
		go n.listen(p.stir)
	}
	if !args.Brief {
		// Without a bell, the supervisor asks.
		if p.bell, _ = bell.Hang(args.Scope.Scratch, p.calm); p.bell != nil {
			defer p.bell.Close()
		}
	}
	// Only the first scan gains from a second thread.
	settle := sync.OnceFunc(func() {
		runtime.GOMAXPROCS(1)
		debug.FreeOSMemory()
	})
	for {
		var look wire.Look
		if err := in.Decode(&look); err != nil {
			return err
		}
		if err := p.answer(look); err != nil {
			return err
		}
		if !args.Brief {
			settle()
		}
	}
}

// warden is one session's view of the workspace.
type warden struct {
	args   watchArgs
	tree   *tree
	store  *store
	finder *finder
	keeper *keeper
	told   told
	// inCall is set from the look before a call until the one after it, and failed while the state cannot be saved.
	inCall, failed bool
	refusal        string
	// ended is when the shell said that its command had, if it has. The look after it may wait for a link.
	ended int64
}

func newWarden(args watchArgs) *warden {
	root := args.Scope.Workspace
	// What is hidden by a rule of the sandbox is a folder, and is not the warden's to see.
	skip := slices.DeleteFunc(append(slices.Clone(args.Scope.Hidden), args.Scope.Data), func(path string) bool { return !lstat(path).isDir() })
	w := &warden{args: args, tree: newTree(root, newPatterns(root, args.Hide), skip, !args.Brief), store: &store{dir: args.Scope.Data}}
	w.finder, w.keeper = &finder{tree: w.tree}, &keeper{args: args, tree: w.tree, store: w.store}
	w.keeper.frozen = slices.DeleteFunc(slices.Clone(args.Guarded), func(path string) bool { return !lstat(path).found })
	w.told.read = map[string]stamp{}
	if gitDir := gitDirOf(filepath.Join(root, ".git")); gitDir != "" && args.Mounts && slices.Contains(args.Git, filepath.Join(root, ".git")) {
		w.keeper.common = commonDir(gitDir)
	}
	return w
}

func (w *warden) look(look wire.Look) (sight wire.Sight) {
	by := user
	if look.Jobs || w.store.blame == job {
		by = job
	}
	if look.After {
		by = call
		defer func() { w.ended = 0 }()
	} else if look.Before {
		w.ended = 0
	}
	if w.behind(by, by != user || look.Before) {
		err := w.store.update(func(s *state, others blame) { w.review(s, max(by, others), look, &sight) })
		if w.failed = err != nil; w.failed {
			sight.Error = "cannot keep track of the workspace's hidden files and repositories: " + err.Error()
			return sight
		}
		w.describe(&sight, look.Show)
	} else if !slices.Equal(look.Show, w.told.show) {
		w.describe(&sight, look.Show)
	}
	for _, path := range w.tree.opened[:min(len(w.tree.opened), 3)] {
		sight.Notes = append(sight.Notes, fmt.Sprintf("the folder %s was made readable again\nA closed folder could conceal a repository or a hidden file.", w.keeper.show(path)))
	}
	w.tree.opened = nil
	w.inCall = look.Before || w.inCall && !look.After && !look.Last
	next := user
	if w.inCall {
		next = call
	} else if look.Jobs && !look.Last {
		next = job
	}
	if err := w.store.declare(next); err != nil {
		sight.Error = err.Error()
	}
	if w.refusal != "" {
		sight.Error = w.refusal
	}
	w.failed = sight.Error != ""
	sight.Watching = w.tree.notifier != nil
	return sight
}

// behind reports whether a review is due.
func (w *warden) behind(by blame, mayOpen bool) bool {
	if w.store.lease != nil {
		w.tree.by, w.tree.mayOpen = by, mayOpen
		w.tree.update()
	}
	return w.failed || len(w.tree.opened) > 0 || w.tree.stirred || !w.store.unchanged() || !w.finder.indexesHold() || !w.keeper.holds() || !w.filesHold()
}

// glance stands in for a look around a command, if that would find nothing.
func (w *warden) glance(moment bell.Moment) bool {
	was, next := job, call
	if moment == bell.After {
		was, next = call, job
	}
	if w.behind(was, true) || w.tree.notifier == nil || w.store.declare(next) != nil {
		return false
	}
	if w.inCall = next == call; w.inCall {
		w.ended = 0
	}
	return true
}

// filesHold stands in for the kernel's word on the files that matter. Polling folders does not show a write.
func (w *warden) filesHold() bool { return w.tree.notifier != nil || w.finder.stamps.hold() }

// review looks closely at all that the tree has found.
func (w *warden) review(s *state, by blame, look wire.Look, sight *wire.Sight) {
	first, before := w.keeper.surveys == nil, w.finder.hidden
	byCall := func(path string) bool {
		return !first && look.After && (look.Only == "" || look.Only == path) && (w.ended == 0 || lstat(path).changed <= w.ended)
	}
	w.tree.by, w.tree.mayOpen = by, by != user || look.Before
	for again := true; again; {
		w.tree.inodes = map[uint64]bool{}
		for _, known := range s.Secrets {
			w.tree.inodes[known.Inode] = true
		}
		delete(w.tree.inodes, 0)
		w.tree.update()
		sight.Notes = append(sight.Notes, w.keeper.review(s, by)...)
		w.finder.judge(s, by, byCall)
		// A file that was not being looked for may have other names.
		again = slices.ContainsFunc(w.finder.hidden, func(f hiddenFile) bool { return f.links > 1 && f.inode != 0 && !w.tree.inodes[f.inode] })
		w.tree.lost = again
	}
	for _, f := range w.finder.hidden {
		w.tree.inodes[f.inode] = f.inode != 0
	}
	if look.After {
		sight.Notes = append(sight.Notes, w.deleted(before)...)
	}
	w.tree.stirred, w.refusal = false, w.finder.refusal(s)
}
