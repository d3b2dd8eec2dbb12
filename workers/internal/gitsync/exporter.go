package gitsync

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"bulkhead/sandbox"
	"bulkhead/sandbox/stamp"
	"bulkhead/workers/internal/bell"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/link"
	sdkwire "bulkhead/workers/sdk/wire"
)

// Exporter adds its part to the shell's worker.
func Exporter(shell sdk.Worker) sdk.Worker {
	e := &exporter{}
	for i, tool := range shell.Tools {
		if tool.Name() == "bash" {
			shell.Tools[i] = e.around(tool)
		}
	}
	shell.Tools, shell.Pipes = append(shell.Tools, sdk.NewService(lookTool, e.look)), pipes{syncPipe: e.sync}
	return shell
}

// around looks before and after a tool runs, which saves the supervisor two calls, and two more with the bell.
func (e *exporter) around(tool sdk.Tool) sdk.Tool {
	return sdk.NewTool(tool.Name(), func(ctx context.Context, call sdk.Call, _ struct{}) (result sdkwire.Result, err error) {
		found := finding{Skipped: true}
		if call.Ring && !bell.Ring(call.Scope.Scratch, bell.Before) {
			result = sdkwire.Result{Text: "The command did not run: the workspace has to be checked first.", IsError: true}
		} else if found.Breached = e.guard.breached(nil); found.Breached {
			result = sdkwire.Result{Text: "The command did not run: git's files were replaced outside the sandbox.", IsError: true}
		} else {
			result = tool.Run(ctx, call)
			calm := bell.Ring(call.Scope.Scratch, bell.After) // which also tells the warden when the command ended
			if found, err = e.look(ctx, call, nil); err != nil {
				return result, err
			}
			found.Watched = calm && call.Ring && !found.Changed && !found.Breached
		}
		result.Data, err = json.Marshal(found)
		return result, err
	})
}

type pipes = map[string]func(context.Context, json.RawMessage, *link.Pipe) error

type exporter struct {
	mu    sync.Mutex
	guard guard
	repos []*private
}

// private is the shell's copy of one repository. Sessions of one project share it.
type private struct {
	folder
	repo   sandbox.Repo
	hidden []string
	seen   stamp.Stamp
	// live is locked for as long as this shell runs.
	live *os.File
}

// base is what both sides held when they last agreed. The index is kept beside it.
type base struct {
	Version   int
	Values    values
	Copies    map[string]string
	RealIndex string
	// Told lists the notes that still hold, so that each is given once.
	Told []string
}

const baseVersion = 1

func widthOf(r sandbox.Repo) int {
	if r.SHA256 {
		return 64
	}
	return 40
}

// own names one of Bulkhead's files in the private folder.
func (p *private) own(name string) string { return p.at("bulkhead", name) }

func (e *exporter) look(ctx context.Context, _ sdk.Call, b *brief) (found finding, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	// Once a mount is lost, the path may be the user's own folder.
	if e.guard.breached(b) {
		return finding{Breached: true}, nil
	}
	if b != nil {
		old := e.repos
		e.repos = nil
		for _, r := range b.Repos {
			p := &private{repo: r, hidden: b.Hidden, folder: folder{r.Dir, r.Dir, filepath.Join(r.Dir, "bulkhead", "empty"), widthOf(r)}}
			if err := p.open(ctx); err != nil {
				found.Notes = append(found.Notes, problem(r, err))
			}
			e.repos = append(e.repos, p)
		}
		for _, p := range old {
			p.live.Close()
		}
	}
	for _, p := range e.repos {
		found.Changed = found.Changed || !holds(&p.seen, p.own("seen"))
	}
	return found, nil
}

// open joins the shells that use this folder. The first clears the locks and drafts that a kill left.
func (p *private) open(ctx context.Context) (err error) {
	held, err := p.lock(ctx)
	if err != nil {
		return err
	}
	defer held.Close()
	if p.live, err = os.OpenFile(p.own("live"), os.O_RDWR|os.O_CREATE|noWait, 0o600); err != nil {
		return err
	}
	if tryLock(p.live, false) {
		_ = filepath.WalkDir(p.dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() && filepath.Dir(path) == p.dir && !among(" refs logs bulkhead rebase-merge sequencer ", entry.Name()) {
				return fs.SkipDir
			} else if strings.HasSuffix(path, ".lock") || strings.HasSuffix(path, draft) || path == p.own("index.new") {
				_ = os.Remove(path) // git will name one that stays
			}
			return nil
		})
		go sweepObjects(p.at("objects"), time.Now().Add(-coarseClock))
	}
	tryLock(p.live, true)
	return p.exclude(nil)
}

// coarseClock is how far a file's time may lag behind the clock.
const coarseClock = 20 * time.Millisecond

// sweepObjects removes the objects that a git began before that time, and never finished. No command waits for it.
func sweepObjects(objects string, before time.Time) {
	_ = filepath.WalkDir(objects, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(entry.Name(), "tmp_") {
			if info, err := entry.Info(); err == nil && info.ModTime().Before(before) {
				_ = os.Remove(path) // or else `git gc` does
			}
		}
		return nil
	})
}

func (p *private) lock(ctx context.Context) (*os.File, error) {
	if err := os.MkdirAll(p.empty, 0o777); err != nil {
		return nil, err
	}
	return lock(ctx, p.own("lock"), false)
}

func (e *exporter) sync(ctx context.Context, _ json.RawMessage, pipe *link.Pipe) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	defer func() { go debug.FreeOSMemory() }()
	if e.guard.breached(nil) {
		return errors.New("a git folder was replaced outside the sandbox")
	}
	w := newWire(pipe)
	for _, p := range e.repos {
		if err := p.sync(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// sync goes out and then in. An error is one of the stream: others are sent along it.
func (p *private) sync(ctx context.Context, w wire) error {
	var r round
	held, err := p.lock(ctx)
	if err == nil {
		defer held.Close()
		r, err = p.begin(ctx)
	}
	if err != nil {
		r.offer = offer{Problem: err.Error()}
	}
	if err := send(w, r.offer); err != nil {
		return err
	}
	if r.offer.Pack {
		// A pack that ends early is refused at the other end.
		_ = run(p.command(ctx, "pack-objects", "--revs", "--local", "--delta-base-offset", "--stdout", "-q"), strings.NewReader(r.wanted), w)
		if err := w.end(); err != nil {
			return err
		}
	}
	got, err := receive[answer](w, 2*maxFile)
	if err != nil || got.Skip {
		return err
	}
	var done receipt
	if done.Whole, err = p.take(ctx, &r, got); err != nil {
		done.Problem = err.Error()
	}
	return send(w, done)
}

// loadBase returns the zero base if there is none that can be used.
func (p *private) loadBase() (b base) {
	data, _, _ := readFile(p.own("base"), maxFile)
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&b) != nil || b.Version != baseVersion {
		return base{}
	}
	return b
}

func (p *private) saveBase(b base) error {
	var data bytes.Buffer
	b.Version = baseVersion
	if err := gob.NewEncoder(&data).Encode(b); err != nil {
		return err
	}
	return replace(p.own("base"), data.Bytes())
}
