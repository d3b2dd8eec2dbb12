package soak

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"bulkhead/supervisor/api"
)

func finds(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("the check should have found %q, and gave: %v", want, err)
	}
}

// TestEachCheckFindsWhatIsPlanted runs one real turn, which passes every check, and spoils what it left in one way after another.
func TestEachCheckFindsWhatIsPlanted(t *testing.T) {
	if !inside(t) {
		return
	}
	w := newWorld(t, 1)
	w.mend()
	w.inspect()
	path, marks := w.ledger(w.session), w.Read(tally)
	ledger, firstMark := w.Read(path), marks[:16]
	without := func(kind string) string {
		lines := slices.Collect(strings.Lines(ledger))
		at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, `"kind":"`+kind+`"`) })
		return strings.Join(slices.Delete(lines, at, at+1), "")
	}
	lost := func() error { return w.nothingLost(w.session) }
	follow := func() error {
		w.sightings = []sighting{{w.beforeTurn, 1}}
		return w.filesFollowCalls()
	}
	homes, _ := filepath.Glob(filepath.Join(w.cache, "*/scratch"))
	if len(homes) != 1 {
		t.Fatalf("the folders for scratch are %q", homes)
	}
	scratch := filepath.Join(homes[0], w.session)
	for _, c := range []struct {
		path, content string
		check         func() error
		want          string
	}{
		{path, without("open"), lost, "a record is lost"},
		{path, without("prompt"), lost, "a record is lost"},
		{path, without("call"), lost, "a record is lost"},
		{path, without("done"), lost, "a record is lost"},
		{path, strings.ReplaceAll(ledger, `"kind":"message"`, `"kind":"other"`), lost, "a record is lost"},
		{path, strings.ReplaceAll(ledger, "one/two/g.txt", "other"), lost, "a result is lost"},
		{path, strings.Replace(ledger, "The next call is", "The last call is", 1), lost, "of 1: message of main"},
		{path, strings.ReplaceAll(ledger, "rm -rf "+made, "true"), lost, "of 1: call"},
		{path, without("connection"), lost, "connection allowed"},
		{path, ledger + ledger, lost, "was repeated"},
		{path, without("result"), func() error { return w.verified(w.session) }, "audit verify fails"},
		{"a.txt", version(8)[:4096], w.wholeFiles, "is torn"},
		{"a.txt", version(8)[:4096] + version(16)[4096:], w.wholeFiles, "is torn"},
		{filepath.Join(w.state, "planted.json"), `{"v":`, w.wholeFiles, "is torn"},
		{"one/.bulkhead-undo.tmp", "", w.noLitter, "a temporary file"},
		{".git/index.lock", "", w.noLitter, "a temporary file"},
		{filepath.Join(w.state, ".state.json123456789"), "", w.noLitter, "a temporary file"},
		{filepath.Join(w.temp, "any"), "", w.noLitter, "a temporary file"},
		{filepath.Join(w.cache, "registries/a.json."+rand.Text()), "", w.noLitter, "a temporary file"},
		{filepath.Join(scratch, "job-1.log"), "", w.noLitter, "a temporary file"},
		{filepath.Join(scratch, "../killed"), "", w.noScratch, "a scratch folder"},
		{tally, marks + firstMark, w.effectsOnce, "was repeated"},
		{tally, "", w.effectsOnce, "effect is lost"},
		{subFiles[0], version(0), follow, "does not follow"},
		{subFiles[0], strings.Replace(w.Read(subFiles[0]), "edits:", "edits: 1", 1), follow, "does not follow"},
		{made + "/1.txt", version(1), follow, "does not follow"},
		{w.raceLog() + ".1", "DATA RACE", w.noRaces, "DATA RACE"},
	} {
		if !filepath.IsAbs(c.path) {
			c.path = filepath.Join(w.Workspace, c.path)
		}
		old, absent := os.ReadFile(c.path)
		w.Write(c.path, c.content)
		finds(t, c.check(), c.want)
		if w.Write(c.path, string(old)); absent != nil {
			must(t, os.Remove(c.path))
		}
	}

	must(t, os.Remove(scratch))
	must(t, follow())

	c := w.model.calls[slices.IndexFunc(w.model.calls, func(c *call) bool { return c.lasting })]
	told := c.Call
	c.IsError, c.Result = true, "The call did not run."
	finds(t, w.effectsOnce(), "told otherwise")
	finds(t, w.model.allWorked(), "failed with no fault")
	c.Call = told

	// This one escapes as from a careless sandbox, whose mounts are not private.
	careless := exec.Command("/proc/self/exe", w.temp)
	careless.SysProcAttr = &unix.SysProcAttr{Cloneflags: unix.CLONE_NEWNS, AmbientCaps: []uintptr{unix.CAP_SYS_ADMIN}}
	careless.Env = []string{leakVariable + "=mount"}
	must(t, careless.Run())
	finds(t, w.noMounts(), "a mount is left")
	must(t, unix.Unmount(w.temp, 0))

	orphan, err := exec.Command("sh", "-c", "sleep 3600 >/dev/null 2>&1 & echo $!").Output()
	must(t, err)
	finds(t, noProcesses(0), "processes are left")
	var pid int
	_, err = fmt.Sscan(string(orphan), &pid)
	must(t, err)
	must(t, unix.Kill(pid, unix.SIGKILL))

	w.inspect()
	w.finish()
}

// A later write, and then an undo, would hide each of these from a look at the end.
func TestALostChangeAndABadUndoAreFound(t *testing.T) {
	if !inside(t) {
		return
	}
	w := newWorld(t, 1)
	c := w.attach()
	// lose has a command take a change back, unknown to the checks.
	lose := func(m *model) { m.command("cp b.txt a.txt; rm -rf " + made) }
	edit, overwrite := func(m *model) { m.editFile("a.txt") }, func(m *model) { m.read("a.txt"); m.put("a.txt") }
	for _, spoilt := range []struct {
		plan []step
		want string
	}{
		{[]step{edit, lose, overwrite}, "a read of a.txt does not follow"},
		{[]step{overwrite, lose, overwrite}, "a read of a.txt does not follow"},
		{[]step{overwrite, lose}, "a.txt does not follow"},
		{[]step{(*model).create, lose}, made + "/"},
	} {
		c.send(api.Request{Prompt: new(c.model.begin(spoilt.plan, false))})
		w.hold(w.recovered(c.follow(api.EventDone, nil)))
		finds(t, w.filesFollowCalls(), spoilt.want)
	}

	c.mend()
	w.hold(w.filesFollowCalls())
	finds(t, w.takenBack(true), "did not put back "+subFiles[0])
	must(t, w.takenBack(false))
	c.undo()
	w.Write("b.txt", version(1))
	finds(t, w.takenBack(false), "did not put back b.txt")
	w.Write(made+"/1.txt", version(1))
	finds(t, w.takenBack(true), "did not put back "+made)
	c.close()
}

func TestEachLeakShowsAsGrowth(t *testing.T) {
	if !inside(t) {
		return
	}
	self, err := os.Executable()
	must(t, err)
	child := filepath.Base(self)
	for _, g := range []gauge{{"nothing", first}, {"nothing", child}, {processes, all}, {descriptors, first}, {descriptors, all}, {threads, first}, {threads, child}, {memoryKiB, first}, {memoryKiB, child}} {
		leaker := exec.Command(self)
		if g.in != first {
			leaker = exec.Command("/bin/sh", "-c", `"$0"; exit`, self)
		}
		leaker.Env = []string{leakVariable + "=" + g.what, "GOMAXPROCS=1"}
		ask, err := leaker.StdinPipe()
		must(t, err)
		answers, err := leaker.StdoutPipe()
		must(t, err)
		must(t, leaker.Start())
		var samples []sample
		for lines := bufio.NewScanner(answers); len(samples) < 2*leastSamples; {
			fmt.Fprintln(ask)
			lines.Scan()
			s, err := measure(leaker.Process.Pid)
			must(t, err)
			samples = append(samples, s)
		}
		ask.Close()
		must(t, leaker.Wait())
		must(t, noProcesses(patience))
		if g.what == "nothing" {
			must(t, noGrowth(samples))
		} else {
			finds(t, noGrowth(samples), g.String()+" grew")
		}
	}
}

// leakVariable makes the test's own program leak some of the thing that it names, for each line of its input.
const leakVariable = "BULKHEAD_SOAK_LEAK"

func leak(what string) {
	if what == "mount" {
		_ = unix.Mount("planted", os.Args[1], "tmpfs", 0, "") // the test sees if it failed
	}
	var kept [][]byte
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println(len(kept)) {
		switch what {
		case processes:
			_ = exec.Command("/bin/sh", "-c", ":").Start() // it is never waited for
		case descriptors:
			_, _ = unix.Dup(0)
		case threads:
			for range 2 + runtime.NumCPU()/4 { // the slack grows with them
				locked := make(chan struct{})
				go func() {
					runtime.LockOSThread()
					close(locked)
					select {}
				}()
				<-locked
			}
		case memoryKiB:
			kept = append(kept, bytes.Repeat([]byte{1}, 2<<20))
		}
	}
}
