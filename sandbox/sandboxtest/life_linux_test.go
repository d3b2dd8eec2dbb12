package sandboxtest_test

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/local"
	"bulkhead/sandbox/sandboxtest/subject"
)

var modes = []string{"bwrap", "namespaces", "landlock", "off"}

func eachMode(t *testing.T, modes []string, test func(t *testing.T, mode string)) {
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) { test(t, mode) })
	}
}

// supervise plays a supervisor with two hung workers and a detached command.
func supervise(mode, dir, mark string) error {
	q := queryIn(dir)
	b, facts, err := local.Choose(context.Background(), mode, q)
	if err != nil {
		return err
	}
	fmt.Println("starting")
	shell, err := b.Start(context.Background(), shellSpec(q, facts, mark))
	if err != nil {
		return err
	}
	agent, err := b.Start(context.Background(), sandbox.Spec{Program: q.Program, Args: []string{mark}})
	if err != nil {
		return err
	}
	_, detached := ask(shell, "detach", mark)
	_, shellHung := ask(shell, "hang", "")
	_, agentHung := ask(agent, "hang", "")
	if err := errors.Join(detached, shellHung, agentHung); err != nil {
		return err
	}
	fmt.Println("running")
	return errors.Join(shell.Wait(), agent.Wait())
}

// supervisor starts supervise, and returns when it has said the word.
func supervisor(t *testing.T, mode string, q sandbox.Query, mark, word string) (kill func()) {
	cmd := exec.Command("/proc/self/exe", "supervise", mode, filepath.Dir(q.Workspace), mark)
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	for lines := bufio.NewScanner(out); lines.Text() != word; {
		if !lines.Scan() {
			t.Fatal("the supervisor ended: ", cmd.Wait())
		}
	}
	return func() {
		must(t, cmd.Process.Kill())
		_ = cmd.Wait()
	}
}

func allGone(t *testing.T, mark string) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); len(subject.Marked(mark)) > 0; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			for _, pid := range subject.Marked(mark) {
				line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
				t.Errorf("left running: %q", line)
				_ = unix.Kill(pid, unix.SIGKILL)
			}
			return
		}
	}
}

func TestNothingOutlivesASupervisorKilledDuringAStart(t *testing.T) {
	t.Parallel()
	eachMode(t, modes, func(t *testing.T, mode string) {
		q, mark := query(t), rand.Text()
		choose(t, mode, q)
		for i := range 30 {
			kill := supervisor(t, mode, q, mark, "starting")
			time.Sleep(time.Duration(i*i) * 40 * time.Microsecond)
			kill()
		}
		allGone(t, mark)
	})
}

func TestNothingOutlivesAStoppedSandboxsSupervisor(t *testing.T) {
	eachMode(t, modes, func(t *testing.T, mode string) {
		q, mark := query(t), rand.Text()
		choose(t, mode, q)
		kill := supervisor(t, mode, q, mark, "running")
		pids := subject.Marked(mark)
		if len(pids) < 4 {
			t.Errorf("only %v are running", pids)
		}
		for _, pid := range pids {
			must(t, unix.Kill(pid, unix.SIGSTOP))
		}
		kill()
		allGone(t, mark)
	})
}

func TestAWorkerThatHasEndedHoldsNoDescriptor(t *testing.T) {
	// The collector would close what was only dropped.
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	eachMode(t, modes, func(t *testing.T, mode string) {
		q := query(t)
		b, facts := choose(t, mode, q)
		const workers = 8
		var open []int
		for range 1 + workers {
			shell := start(t, b, shellSpec(q, facts, rand.Text()))
			shell.Kill()
			_, _ = shell.Wait(), shell.Stream().Close()
			entries, err := os.ReadDir("/proc/self/fd")
			must(t, err)
			open = append(open, len(entries))
		}
		if open[workers]-open[0] > workers/2 {
			t.Errorf("the descriptors after each worker were %v", open)
		}
	})
}

func TestKillingAnyPartOfASandboxEndsItAll(t *testing.T) {
	eachMode(t, modes, func(t *testing.T, mode string) {
		q := query(t)
		b, facts := choose(t, mode, q)
		count := map[bool]int{true: 2, false: 3}[mode == "namespaces"]
		for part := range count {
			mark := rand.Text()
			shell := start(t, b, shellSpec(q, facts, mark))
			parts := subject.Marked(mark)
			if outcome, err := ask(shell, "detach", mark); err != nil || outcome.Err != "" || len(parts) != count {
				t.Fatal(err, outcome, parts)
			}
			must(t, unix.Kill(parts[part], unix.SIGKILL))
			if shell.Wait() == nil {
				t.Error("it was said to have ended well")
			}
			allGone(t, mark)
		}
	})
}

func TestWorkerOutlivesTheThreadAndContextThatStartedIt(t *testing.T) {
	eachMode(t, modes, func(t *testing.T, mode string) {
		q := query(t)
		b, facts := choose(t, mode, q)
		ctx, cancel := context.WithCancel(t.Context())
		var shell sandbox.Process
		started := make(chan error)
		go func() {
			runtime.LockOSThread() // never unlocked, so the thread ends with the goroutine
			var err error
			shell, err = b.Start(ctx, shellSpec(q, facts))
			cancel()
			started <- err
		}()
		must(t, <-started)
		defer shell.Kill()
		runtime.GC()
		sh(t, shell, "sleep 0.05")
	})
}

func TestCancelledStartLeavesNothing(t *testing.T) {
	eachMode(t, modes, func(t *testing.T, mode string) {
		q, mark := query(t), rand.Text()
		b, facts := choose(t, mode, q)
		for i := range 15 {
			ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i)*time.Millisecond)
			proc, err := b.Start(ctx, shellSpec(q, facts, mark))
			cancel()
			if err == nil {
				proc.Kill()
			} else if !errors.Is(err, context.DeadlineExceeded) {
				t.Error(err)
			}
		}
		allGone(t, mark)
	})
}

func TestLaunchersShowNoEnvironmentAndInheritNoFile(t *testing.T) {
	eachMode(t, modes, func(t *testing.T, mode string) {
		q, mark := query(t), rand.Text()
		q.Environ, q.AllowEnv = append(q.Environ, "LENT=a-value"), []string{"LENT"}
		write(t, q.CacheDir+"/left-open", "")
		fd, err := unix.Open(q.CacheDir+"/left-open", unix.O_RDONLY, 0)
		must(t, err)
		defer unix.Close(fd)
		host(t, "/", "ls -l /proc/self/fd/ | grep -q left-open")

		b, facts := choose(t, mode, q)
		sh(t, start(t, b, shellSpec(q, facts, mark)), `test "$LENT" = a-value && ! ls -l /proc/self/fd/ | grep -e left-open -e socket`)
		for _, pid := range subject.Marked(mark) {
			line, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
			environ, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
			if strings.Contains(string(line), "--sealed") {
				continue // on older kernels the shell worker runs again, with its grant's variables
			}
			if !slices.Contains([]string{"", "PWD=/\x00"}, string(environ)) || strings.Contains(string(line), "a-value") {
				t.Errorf("%q has the environment %q", line, environ)
			}
			if session, _ := unix.Getsid(pid); session == ownSession() {
				t.Errorf("%q is in the supervisor's session", line)
			}
		}
	})
}

func ownSession() int {
	session, _ := unix.Getsid(0)
	return session
}

func BenchmarkStart(b *testing.B) {
	for _, mode := range modes {
		q := query(b)
		backend, facts := choose(b, mode, q)
		b.Run(mode+"/probe", func(b *testing.B) {
			for b.Loop() {
				choose(b, mode, q)
			}
		})
		for name, spec := range map[string]sandbox.Spec{"agent": {Program: q.Program}, "shell": shellSpec(q, facts)} {
			b.Run(mode+"/"+name, func(b *testing.B) {
				for b.Loop() {
					start(b, backend, spec).Kill()
				}
			})
		}
	}
}
