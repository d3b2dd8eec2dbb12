package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
)

// named finds the process whose program has this name, and whose arguments hold role, if given.
func named(t *testing.T, tree []proctree.Process, program, role string) proctree.Process {
	t.Helper()
	for _, p := range slices.Backward(tree) {
		if len(p.Args) > 0 && filepath.Base(p.Args[0]) == program && (role == "" || slices.Contains(p.Args[1:], role)) {
			return p
		}
	}
	t.Fatalf("no %s %s among %+v", program, role, tree)
	return proctree.Process{}
}

// paused starts a run whose read and shell workers are live, and whose shell then waits.
func paused(t *testing.T, u *harness.User, flags ...string) *harness.Running {
	t.Helper()
	u.Write("file", "text")
	model := harness.Model(t, scripted.Steps(scripted.Do(read("file"), harness.Bash("setsid sh -c ': >waiting; exec sleep 600' & sleep 600"))))
	running := u.Start(runArgs(model, append(flags, "--profile", "write", "go")...)...)
	harness.Eventually(t, "the shell", func() bool { return u.Exists("waiting") })
	return running
}

func memoryHolds(t *testing.T, pid int, text string) bool {
	t.Helper()
	holds, err := proctree.MemoryHolds(fmt.Sprint("/proc/", pid), text)
	if err != nil {
		harness.Missing(t, "root cannot read a process's memory here: %v", err)
	}
	return holds
}

func TestTheKeyIsInNoWorkersMemory(t *testing.T) {
	u := harness.AsRoot(t)
	u.NeedSandbox("auto")
	tree := paused(t, u).Tree()
	supervisor := named(t, tree, "bulkhead-supervisor", "")
	named(t, tree, "bulkhead-agent", "agent")
	named(t, tree, "bulkhead-worker", "read")
	for _, p := range tree[1:] {
		// The supervisor is the control.
		if holds := memoryHolds(t, p.PID, harness.Key); holds != (p.PID == supervisor.PID) {
			t.Errorf("%q holds the key: %v", p.Args, holds)
		}
	}
}

func TestTheSupervisorCannotBeTracedOrDumpCore(t *testing.T) {
	u := sandboxed(t)
	tree := paused(t, u).Tree()
	// Reading a process's environment takes the same right as tracing it.
	peek := func(pid int) harness.Result {
		return u.Launch(u.Program(harness.Need(t, "cat"), fmt.Sprintf("/proc/%d/environ", pid))).Wait()
	}
	for _, program := range []string{"bulkhead", "bulkhead-supervisor"} {
		pid := named(t, tree, program, "").PID
		wantExit(t, peek(pid), 1, "Permission denied")
		limits, err := os.ReadFile(fmt.Sprintf("/proc/%d/limits", pid))
		if !regexp.MustCompile(`Max core file size +0 +0 `).Match(limits) {
			t.Errorf("%s may dump core: %v\n%s", program, err, limits)
		}
	}
	plain := u.Launch(u.Program(harness.Need(t, "sleep"), "600")).Cmd.Process.Pid
	if got := peek(plain); !strings.Contains(got.Stdout, harness.Key) {
		t.Errorf("control: %s", got)
	}
}

func TestAKeyThatTurnsUpIsRedactedEverywhere(t *testing.T) {
	u := sandboxed(t)
	u.Write("AGENTS.md", "Use "+harness.Key)
	u.Write("notes", "before "+harness.Key+" after")
	model := harness.OneByOne(t, read("notes"), harness.Bash("cat notes"))
	got := wantExit(t, u.Run(runArgs(model, "--profile", "write", "--debug", "--output", "stream-json", "is it "+harness.Key)...), 0, "call decided")
	wantResults(t, history(t, model), "before [redacted] after", "before [redacted] after")
	for where, text := range map[string]string{
		"output": got.Stdout, "log": got.Stderr, "ledger": u.Read(u.Ledgers()[0]), "request": string(model.Requests()[2].Body),
	} {
		if strings.Contains(text, harness.Key) {
			t.Errorf("the key is in the %s", where)
		}
	}
}
