package warden

import (
	"bytes"
	"errors"
	"maps"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"

	"bulkhead/sandbox"
	"bulkhead/workers/internal/scope"
)

const separator = string(filepath.Separator)

// maxPending is the most new folders that are remembered. Past it, all is scanned again.
const maxPending = 4096

var errNoWatches = errors.New("the user's inotify watches have run out")

// folder is a path in little memory.
type folder struct {
	parent *folder
	name   string
}

func (f *folder) path() string {
	if f.parent == nil {
		return f.name
	}
	return f.parent.path() + separator + f.name
}

// event is what befell a name: it came, it was moved away, or something else.
type event struct{ isDir, came, went bool }

// polled is enough of a folder's status to tell that it is unchanged. changed is 0 if that cannot be told.
type polled struct {
	inode   uint64
	changed int64
}

// tree finds the few paths of a workspace that matter, and keeps up with them at a cost
// that depends on what changed. Where the kernel will not say, it polls each folder's times.
type tree struct {
	root     *folder
	patterns patterns
	// inodes are files to find under any name, and skip folders that no worker can change or see.
	inodes map[uint64]bool
	skip   []string
	// mayOpen lets a scan give the owner back the right to list a folder, and by is whose changes it meets.
	mayOpen bool
	by      blame

	notifier *notifier
	// lost says that only a whole scan will do, and stirred that one of files may have changed.
	lost, stirred bool
	pending       map[string]*folder

	mu sync.Mutex
	// files may have to be hidden, and places may be git folders or pointers. Their users prune them.
	files, places map[string]bool
	polled        map[string]polled
	// closed folders could not be listed, opened ones were made listable, and tooDeep is past the longest path.
	closed  map[string]*folder
	sealed  map[string]status
	opened  []string
	tooDeep string
	// exhausted says that a folder could not be watched.
	exhausted bool
}

func newTree(root string, patterns patterns, skip []string, watch bool) *tree {
	t := &tree{root: &folder{name: root}, patterns: patterns, skip: skip, lost: true, pending: map[string]*folder{},
		files: map[string]bool{}, places: map[string]bool{}, polled: map[string]polled{}, closed: map[string]*folder{}, sealed: map[string]status{}}
	if watch {
		t.notifier = newNotifier(root)
	}
	return t
}

// listen takes in the kernel's events, and reports whether any of them matters.
func (t *tree) listen() bool {
	if t.notifier != nil && !t.notifier.drain(t.heard) || len(t.pending) > maxPending {
		t.lost = true
		clear(t.pending)
	}
	return t.lost || t.stirred || len(t.pending) > 0
}

func (t *tree) heard(in *folder, name []byte, what event) {
	dir := in.path()
	path := filepath.Join(dir, string(name))
	if what.isDir {
		// A folder whose mode has changed may have been closed, or opened.
		if !t.lost && !skips(in, name) && (what.came || !what.went && (t.closed[path] != nil || lstat(path).mode&0o500 != 0o500)) {
			t.pending[path] = &folder{in, string(name)}
			if len(name) == 0 {
				t.pending[path] = in
			}
		}
		t.stirred = t.stirred || what.went && len(t.files) > 0
	}
	var inode uint64
	if what.came && len(t.inodes) > 0 {
		inode = lstat(path).inode
	}
	if t.consider(dir, name, what.isDir, inode) || t.files[path] || string(name) == "index" && len(t.files) > 0 {
		t.stirred = true
	}
}

// consider notes an entry if it matters.
func (t *tree) consider(dir string, name []byte, isDir bool, inode uint64) (noted bool) {
	note := func(set map[string]bool, path string) {
		t.mu.Lock()
		defer t.mu.Unlock()
		set[path], noted = true, true
	}
	switch {
	case len(name) == 4 && bytes.EqualFold(name, []byte("HEAD")):
		note(t.places, dir)
	case len(name) >= 4 && (name[0] == '.' || name[0] >= 0x80 || name[3] == '~') && scope.IsGit(string(name)):
		note(t.places, dir+separator+string(name))
	}
	if !isDir && (t.inodes[inode] || kindOf(name) != ordinary || t.patterns.mayHide(dir, name)) {
		note(t.files, dir+separator+string(name))
	}
	return noted
}

// skips leaves out git's stores of objects, which are large and name no program.
func skips(in *folder, name []byte) bool {
	return in.name == ".git" && (string(name) == "objects" || string(name) == "lfs")
}

// update scans whatever may have changed.
func (t *tree) update() {
	t.listen()
	if t.notifier == nil && !t.lost {
		t.poll()
	}
	if t.mayOpen {
		maps.Copy(t.pending, t.closed)
	}
	if t.lost {
		clear(t.polled)
		t.pending, t.lost, t.tooDeep = map[string]*folder{t.root.name: t.root}, false, ""
	}
	if len(t.pending) == 0 {
		return
	}
	before := len(t.files)
	s := scan{tree: t, slots: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)-1)}
	for path, f := range t.pending {
		// A name on the way may have become a link.
		if real, err := filepath.EvalSymlinks(path); real == path || errors.Is(err, syscall.ENAMETOOLONG) {
			s.folder(path, f)
		} else {
			s.mark(path, nil)
		}
	}
	s.running.Wait()
	clear(t.pending)
	t.stirred = t.stirred || len(t.files) != before
	if t.exhausted {
		// The user's other programs need the watches more.
		t.notifier.close()
		t.notifier, t.exhausted, t.lost = nil, false, true
		t.update()
	}
}

func (t *tree) poll() {
	for path, was := range t.polled {
		if now := lstat(path); !now.isDir() {
			delete(t.polled, path)
		} else if was != (polled{now.inode, now.changed}) {
			t.pending[path] = &folder{name: path}
		}
	}
}

func (t *tree) holds(path string) bool { return sandbox.Within(path, t.root.name) }
