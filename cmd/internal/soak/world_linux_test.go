package soak

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/isolate"
	"bulkhead/cmd/internal/scripted"
)

// patience is there to name a hang, on however slow a machine.
const patience = 3 * time.Minute

func TestMain(m *testing.M) {
	if what := os.Getenv(leakVariable); what != "" {
		leak(what)
		return
	}
	harness.Main(m)
}

// inside runs the test again in namespaces of its own, and reports whether this is that run.
func inside(t *testing.T) bool {
	t.Helper()
	if os.Getpid() == 1 && os.Getenv("BULKHEAD_SOAK_INSIDE") != "" {
		must(t, isolate.Furnish())
		// Only now are they apart from the machine's. A mount that a sandbox let escape would show here.
		must(t, unix.Mount("", "/", "", unix.MS_REC|unix.MS_SHARED, ""))
		return true
	}
	args := []string{"-test.run=^" + t.Name() + "$"}
	flag.Visit(func(f *flag.Flag) {
		if !strings.HasPrefix(f.Name, "test.") {
			args = append(args, "-"+f.Name+"="+f.Value.String())
		}
	})
	// Unlike Bulkhead, which gets a cleared environment, the test may need the Go toolchain's.
	err := isolate.Run(t.Context(), args, append(os.Environ(), "BULKHEAD_SOAK_INSIDE=1", harness.BinVariable+"="+harness.Bin(t)))
	if errors.Is(err, isolate.ErrNoNamespaces) {
		harness.Missing(t, "%v", err)
	}
	must(t, err)
	return false
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// world is one user's machine, and all that the soak has seen on it.
type world struct {
	*harness.User
	t      *testing.T
	random *rand.Rand
	model  *model
	// url is the model's.
	url                        string
	servers                    []*httptest.Server
	homeDisk, workDisk         disk
	state, cache, temp, mounts string

	// session is the one to resume, if any, and promised has what was acknowledged in each.
	session  string
	promised map[string]*promises
	// answer is the text that the console has printed of an answer that is not yet whole.
	answer string
	// sightings are yet to be explained, but for the first. beforeTurn is from before the latest turn with no fault.
	sightings  []sighting
	beforeTurn scene
	// freshShell says that no fault has struck since a shell was started, and attached that the soak is a supervisor's console.
	freshShell, attached bool
	// calls counts those that reached the gate, and undos.
	calls, undos, recoveries int
	struck, noticed          map[fault]int
	// diary is the latest of what happened, for a failure's report.
	diary []string
}

func newWorld(t *testing.T, seed uint64) *world {
	u := harness.New(t)
	w := &world{
		User: u, t: t, random: rand.New(rand.NewPCG(seed, 0)),
		state: filepath.Join(u.Home, ".local/state/bulkhead"), cache: filepath.Join(u.Home, ".cache/bulkhead"), temp: filepath.Join(u.Root, "tmp"),
		promised: map[string]*promises{}, struck: map[fault]int{}, noticed: map[fault]int{},
	}
	w.homeDisk, w.workDisk = mountDisk(t, u.Home), mountDisk(t, u.Workspace)
	w.mounts = u.Read("/proc/self/mountinfo")
	u.Env = append(u.Env, "GORACE=atexit_sleep_ms=0 log_path="+w.raceLog())
	u.NeedSandbox("on")

	w.model = newModel(seed)
	site := httptest.NewServer(http.HandlerFunc(w.model.servePage))
	t.Cleanup(site.Close)
	w.model.site = site.URL
	w.model.server = scripted.New(scripted.Config{Key: harness.Key, Script: w.model.script, Burst: true, Forget: true})
	provider := httptest.NewServer(w.model)
	t.Cleanup(provider.Close)
	w.url, w.servers = provider.URL, []*httptest.Server{site, provider}

	// The window is small, so that requests stay small and compactions are many.
	u.Write(filepath.Join(u.Home, ".config/bulkhead/config.toml"), fmt.Sprintf(`profile = "write"
context_window = 40000
max_turns = 1000
allow = ["remember(project)", "wipe_memory(project)"]
allow_host = [%q]
`, site.Listener.Addr()))
	u.Write(filepath.Join(u.Home, ".gitconfig"), "[user]\nname = Soak\nemail = soak@example.com\n")
	u.Write(".gitignore", tally+"\n")
	u.Write(tally, "")
	for _, name := range files {
		u.Write(name, version(0))
	}
	for _, args := range [][]string{{"init", "-q"}, {"add", "-A"}, {"commit", "-qm", "begin"}} {
		_, err := w.git(args...)
		must(t, err)
	}
	w.look()
	return w
}

func (w *world) git(args ...string) (string, error) {
	r := w.Launch(w.Program(harness.Need(w.t, "git"), args...)).Wait()
	if r.Code != 0 {
		return "", fmt.Errorf("git %s: %s", args[0], r)
	}
	return r.Stdout, nil
}

func (w *world) note(format string, args ...any) {
	w.diary = append(w.diary[max(0, len(w.diary)-120):], fmt.Sprintf("%.700s", fmt.Sprintf(format, args...)))
}

// hold ends the soak if a check failed.
func (w *world) hold(errs ...error) {
	w.t.Helper()
	if err := errors.Join(errs...); err != nil {
		w.t.Fatalf("the latest events:\n%s\n\nafter %d calls:\n%.8000s", strings.Join(w.diary, "\n"), w.calls, err)
	}
}

// disk is the path of a file system in memory.
type disk string

const roomy = "size=2g,nr_inodes=1m"

func mountDisk(t *testing.T, path string) disk {
	must(t, unix.Mount("soak", path, "tmpfs", 0, roomy+",mode=755"))
	t.Cleanup(func() { _ = unix.Unmount(path, unix.MNT_DETACH) }) // it ends with the namespace anyway
	return disk(path)
}

// fill shrinks the disk to what it holds and so many pages more, and with names leaves as few of those.
func (d disk) fill(spare uint64, names bool) (err error) {
	// The kernel refuses if a writer has meanwhile taken more than that.
	for range 100 {
		var fs unix.Statfs_t
		if err := unix.Statfs(string(d), &fs); err != nil {
			return err
		}
		options := fmt.Sprint("nr_blocks=", fs.Blocks-fs.Bfree+spare)
		if names {
			options += fmt.Sprint(",nr_inodes=", fs.Files-fs.Ffree+spare)
		}
		if err = unix.Mount("", string(d), "", unix.MS_REMOUNT, options); !errors.Is(err, unix.EINVAL) {
			break
		}
	}
	return err
}

func (d disk) free() error { return unix.Mount("", string(d), "", unix.MS_REMOUNT, roomy) }
