package soak

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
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
		{path, ledger + ledger, lost, "was repeated"},
		{path, without("result"), func() error { return w.verified(w.session) }, "audit verify fails"},
		{"a.txt", version(8)[:4096], w.wholeFiles, "is torn"},
		{"a.txt", version(8)[:4096] + version(16)[4096:], w.wholeFiles, "is torn"},
		{filepath.Join(w.state, "planted.json"), `{"v":`, w.wholeFiles, "is torn"},
		{"one/.bulkhead-undo.tmp", "", w.noLitter, "a temporary file"},
		{".git/index.lock", "", w.noLitter, "a temporary file"},
		{filepath.Join(w.state, ".state.json123456789"), "", w.noLitter, "a temporary file"},
		{filepath.Join(w.temp, "any"), "", w.noLitter, "a temporary file"},
		{tally, marks + firstMark, w.effectsOnce, "was repeated"},
		{tally, "", w.effectsOnce, "effect is lost"},
		{subFiles[0], version(0), w.effectsOnce, "effect is lost"},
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

func TestEachLeakShowsAsGrowth(t *testing.T) {
	if !inside(t) {
		return
	}
	for _, what := range []string{"nothing", "processes", "descriptors", "threads", "memory"} {
		leaker := exec.Command("/proc/self/exe")
		leaker.Env = []string{leakVariable + "=" + what, "GOMAXPROCS=1"}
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
		if what == "nothing" {
			must(t, noGrowth(samples))
		} else {
			finds(t, noGrowth(samples), what+" grew")
		}
	}
}

// leakVariable makes the test's own program leak one of the thing that it names, for each line of its input.
const leakVariable = "BULKHEAD_SOAK_LEAK"

func leak(what string) {
	if what == "mount" {
		_ = unix.Mount("planted", os.Args[1], "tmpfs", 0, "") // the test sees if it failed
	}
	var kept [][]byte
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); fmt.Println(len(kept)) {
		switch what {
		case "processes":
			_ = exec.Command("/bin/sh", "-c", ":").Start() // it is never waited for
		case "descriptors":
			_, _ = unix.Dup(0)
		case "threads":
			locked := make(chan struct{})
			go func() {
				runtime.LockOSThread()
				close(locked)
				select {}
			}()
			<-locked
		case "memory":
			kept = append(kept, bytes.Repeat([]byte{1}, 512<<10))
		}
	}
}
