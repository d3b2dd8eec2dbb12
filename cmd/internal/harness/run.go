package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"bulkhead/cmd/internal/proctree"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
)

// patience bounds every wait. It is there to name a hang, on however slow a machine.
const patience = 8 * time.Minute

// Program is any program, run by this user in the workspace with no terminal.
func (u *User) Program(path string, args ...string) *exec.Cmd {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), patience)
	u.t.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, path, args...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.Workspace, slices.Clone(u.Env), 10*time.Second
	cmd.SysProcAttr = attributes(u.switched)
	u.own()
	return cmd
}

// own gives the user what the test has made.
func (u *User) own() {
	if u.switched {
		// A file may vanish under a command that still runs.
		_ = filepath.WalkDir(u.Root, func(path string, _ fs.DirEntry, _ error) error {
			_ = os.Lchown(path, unusedID, unusedID)
			return nil
		})
	}
}

// Command is bulkhead with these arguments, for a test to adjust and Launch.
func (u *User) Command(args ...string) *exec.Cmd {
	u.t.Helper()
	return u.Program(filepath.Join(u.bin, "bulkhead"), args...)
}

// Run runs bulkhead to its end.
func (u *User) Run(args ...string) Result {
	u.t.Helper()
	return u.Start(args...).Wait()
}

// Sh runs a script outside any sandbox, and returns its output. The test ends if one of its commands fails.
func (u *User) Sh(script string) string {
	u.t.Helper()
	return Expect(u.t, u.Launch(u.Program("/bin/sh", "-exc", script)).Wait(), 0)
}

// Start starts bulkhead. It is killed when the test ends.
func (u *User) Start(args ...string) *Running {
	u.t.Helper()
	return u.Launch(u.Command(args...))
}

// Launch starts a Command or a Program, and keeps the output that it has no other place for.
func (u *User) Launch(cmd *exec.Cmd) *Running {
	u.t.Helper()
	r := &Running{Cmd: cmd, t: u.t}
	if cmd.Stdout == nil {
		cmd.Stdout = &r.stdout
	}
	if cmd.Stderr == nil {
		cmd.Stderr = &r.stderr
	}
	Must(u.t, cmd.Start())
	r.wait = sync.OnceValue(cmd.Wait)
	u.t.Cleanup(func() { _ = r.wait() })
	return r
}

// NeedSandbox makes the test Missing unless this user can start the named
// backend: any for "auto", and one of full strength for "on".
func (u *User) NeedSandbox(backend string) {
	u.t.Helper()
	r := u.Run("doctor", "--json")
	var d api.Diagnosis
	if err := json.Unmarshal([]byte(r.Stdout), &d); err != nil || len(d.Backends) == 0 {
		u.t.Fatalf("doctor lists no backends: %v\n%s", err, r)
	}
	var problems []string
	for _, b := range d.Backends {
		if b.Name == "off" || (backend != "auto" && backend != "on" && backend != b.Name) {
			continue
		}
		if b.Isolation != nil && (backend != "on" || b.Isolation.Strength == sandbox.Full) {
			return
		}
		problems = append(problems, b.Name+": "+b.Problem)
	}
	Missing(u.t, "the sandbox %q cannot start: %s", backend, strings.Join(problems, "; "))
}

// Running is a command that has started.
type Running struct {
	Cmd *exec.Cmd

	t              testing.TB
	wait           func() error
	stdout, stderr buffer
}

// Output is what the command has printed so far.
func (r *Running) Output() (stdout, stderr string) { return r.stdout.String(), r.stderr.String() }

// Tree lists the command's live process and its descendants, parents first.
func (r *Running) Tree() []proctree.Process { return proctree.Of(r.Cmd.Process.Pid) }

// Crash ends the command and its descendants as a power cut would. All stop first, since one that saw
// another go would tidy up. Children die first, since the kernel wakes a stopped group that is orphaned.
func (r *Running) Crash() {
	r.t.Helper()
	tree := r.Tree()
	for _, signal := range []os.Signal{freeze, os.Kill} {
		for _, p := range tree {
			if process, err := os.FindProcess(p.PID); err == nil {
				_ = process.Signal(signal) // it may have ended
				_ = process.Release()
			}
		}
		slices.Reverse(tree)
	}
	r.Wait()
}

// Wait returns when the command has ended.
func (r *Running) Wait() Result {
	r.t.Helper()
	err := r.wait()
	result := Result{Code: r.Cmd.ProcessState.ExitCode()}
	result.Stdout, result.Stderr = r.Output()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		r.t.Fatalf("%s: %v\n%s", r.Cmd, err, result)
	}
	return result
}

// Result is how a command ended. Code is -1 after a signal.
type Result struct {
	Code           int
	Stdout, Stderr string
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\n--- stdout\n%s\n--- stderr\n%s", r.Code, r.Stdout, r.Stderr)
}

// Eventually waits until done reports true.
func Eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience / 8); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// buffer may be read while a command writes to it.
type buffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.String()
}
