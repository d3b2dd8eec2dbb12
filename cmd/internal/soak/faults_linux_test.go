package soak

import (
	"context"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/cmd/internal/proctree"
	"bulkhead/supervisor/api"
)

// fault is a kind of thing that goes wrong.
type fault string

const (
	killWorker     fault = "a tool's worker is killed"
	killAgent      fault = "an agent is killed"
	killLauncher   fault = "the launcher is killed"
	killSupervisor fault = "the supervisor is killed"
	killConsole    fault = "the console is killed"
	fillState      fault = "the state folder's disk is full"
	fillWorkspace  fault = "the workspace's disk is full"
	cutModel       fault = "the model's stream is cut"
	cutConsole     fault = "the console's stream is cut"
)

var faults = []fault{killWorker, killAgent, killLauncher, killSupervisor, killConsole, fillState, fillWorkspace, cutModel, cutConsole}

// shows reports whether a fault really hit, by what the program said and how it ended.
func (f fault) shows(said string, status int) bool {
	switch f {
	case killWorker:
		return strings.Contains(said, "worker failed")
	case killAgent:
		return strings.Contains(said, "rebuilding it from the ledger")
	case killLauncher:
		return strings.Contains(said, "the launcher ended")
	case killSupervisor:
		return strings.Contains(said, "the supervisor ended unexpectedly (signal: killed)")
	case killConsole:
		return status == -1
	case cutModel:
		return strings.Contains(said, `{"type":"retry"`)
	case cutConsole:
		return status == 141
	}
	return strings.Contains(strings.ToLower(said), "no space left")
}

// strike is one fault, with its moment.
type strike struct {
	fault
	random *rand.Rand
	// after is how many calls come first. With none, the fault may meet a program that is starting.
	after int
	// due gets the tool of the last of them.
	due  chan string
	stop context.CancelFunc
	done chan bool
}

// arm has the fault strike by itself, once enough events have been given to see.
func (c *console) arm(f fault, after int) *strike {
	ctx, stop := context.WithCancel(c.t.Context())
	s := &strike{fault: f, random: rand.New(rand.NewPCG(c.random.Uint64(), 2)), after: after, due: make(chan string, 1), stop: stop, done: make(chan bool, 1)}
	c.note("armed: %s, after %d calls", f, after)
	if after == 0 {
		s.due <- ""
	}
	go func() {
		struck := false
		select {
		case tool := <-s.due:
			struck = s.land(ctx, c, tool)
		case <-ctx.Done():
		}
		c.model.release()
		s.done <- struck
	}()
	return s
}

func (s *strike) see(event api.Event) {
	if event.Type == api.EventCall {
		if s.after--; s.after == 0 {
			s.due <- event.Call.Tool
		}
	}
}

// disarm ends the fault, and reports whether it struck.
func (s *strike) disarm(w *world) bool {
	s.stop()
	struck := <-s.done
	w.hold(w.homeDisk.free(), w.workDisk.free())
	return struck
}

func (s *strike) land(ctx context.Context, c *console, tool string) bool {
	// As likely to be 50 µs as 5 ms, and longer for a program that is starting.
	pause := time.Duration(s.random.Int64N(50_000 << s.random.IntN(8)))
	if tool == "" {
		pause *= 16
	}
	switch s.fault {
	case cutModel:
		c.model.mu.Lock()
		defer c.model.mu.Unlock()
		c.model.cut = 1 + s.random.IntN(950)
		return true
	case cutConsole:
		time.Sleep(pause)
		return c.events.Close() == nil
	case fillState, fillWorkspace:
		time.Sleep(pause)
		full := map[fault]disk{fillState: c.homeDisk, fillWorkspace: c.workDisk}[s.fault]
		return full.fill(s.random.Uint64N(3), s.random.IntN(3) == 0) == nil
	}
	// The worst moment to die is with a file just made.
	wait := func() { time.Sleep(pause) }
	if s.random.IntN(2) == 0 {
		made := watchFolders([]string{c.Workspace, c.state}[s.random.IntN(2)])
		defer made.Close()
		wait = func() {
			_ = made.SetReadDeadline(time.Now().Add(300 * time.Millisecond))
			_, _ = made.Read(make([]byte, 4096))
		}
	}
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if victim, found := s.choose(c.running.Tree(), tool); found {
			// The handle stays with this process, whoever gets its id next.
			process, err := os.FindProcess(victim.PID)
			wait()
			killed := err == nil && victim.Alive() && process.Kill() == nil
			if _ = process.Release(); killed {
				return true
			}
		}
	}
	return false
}

// choose finds a victim among the descendants of a program that the soak started.
func (s *strike) choose(tree []proctree.Process, tool string) (proctree.Process, bool) {
	tree = slices.DeleteFunc(tree, func(p proctree.Process) bool { return killOf(p) != s.fault })
	// Most often it is the one that is at work.
	worker := map[string]string{"": "checkpoint", "bash": "shell", "remember": "store", "read_memory": "store"}[tool]
	busy := slices.DeleteFunc(slices.Clone(tree), func(p proctree.Process) bool {
		return !slices.Contains(p.Args[1:], worker) && !slices.Contains(p.Args[1:], tool)
	})
	if len(busy) > 0 && s.random.IntN(3) > 0 {
		tree = busy
	}
	if len(tree) == 0 {
		return proctree.Process{}, false
	}
	return tree[s.random.IntN(len(tree))], true
}

// killOf says which fault it is to kill a process, if any.
func killOf(p proctree.Process) fault {
	if slices.Equal(p.Args[1:], []string{"launcher"}) {
		return killLauncher
	}
	return map[string]fault{
		"bulkhead": killConsole, "bulkhead-supervisor": killSupervisor, "bulkhead-agent": killAgent, "bulkhead-worker": killWorker, "bulkhead-store": killWorker,
	}[filepath.Base(p.Args[0])]
}

// watchFolders returns what can be read once a name is made anywhere under root. Failing, it gives a file that can never be read.
func watchFolders(root string) *os.File {
	fd, _ := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return nil
		}
		if _, _ = unix.InotifyAddWatch(fd, path, unix.IN_CREATE); entry.Name() == "objects" || entry.Name() == "sessions" {
			return fs.SkipDir
		}
		return nil
	})
	return os.NewFile(uintptr(fd), "inotify")
}
