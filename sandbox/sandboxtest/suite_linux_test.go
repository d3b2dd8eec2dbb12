package sandboxtest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/sandbox/bwrap"
	"bulkhead/sandbox/internal/plan"
	"bulkhead/sandbox/landlock"
	"bulkhead/sandbox/namespaces"
	"bulkhead/sandbox/off"
	"bulkhead/sandbox/sandboxtest"
)

// verify returns the names of the checks by verdict.
func verify(t *testing.T, b sandbox.Backend) map[sandboxtest.Verdict][]string {
	results, err := sandboxtest.Verify(t.Context(), sandboxtest.Target{Backend: b, Outside: off.Backend{},
		Program: os.Getenv(subjectVar), Args: []string{"subject"}, Dir: tempDir(t), Environ: []string{"PATH=" + os.Getenv("PATH")}})
	if _, ok := errors.AsType[*sandbox.Unavailable](err); ok {
		lacking(t, err)
	}
	must(t, err)
	names := map[sandboxtest.Verdict][]string{}
	for _, r := range results {
		names[r.Verdict] = append(names[r.Verdict], r.Name)
		t.Run(r.Name, func(t *testing.T) {
			switch _, posing := b.(boaster); {
			case r.Verdict == sandboxtest.Failed && !posing:
				t.Error(r.Detail)
			case r.Verdict == sandboxtest.Unproven:
				lacking(t, errors.New(r.Detail))
			}
		})
	}
	return names
}

func TestSuiteOnBwrap(t *testing.T) {
	if excused := verify(t, &bwrap.Backend{})[sandboxtest.Excused]; len(excused) > 0 {
		t.Errorf("excused at full strength: %q", excused)
	}
}

func TestSuiteOnNamespaces(t *testing.T) {
	if excused := verify(t, &namespaces.Backend{})[sandboxtest.Excused]; len(excused) > 0 {
		t.Errorf("excused at full strength: %q", excused)
	}
}

// The list is exact, so a stated gap that is not real fails too.
func TestSuiteOnLandlock(t *testing.T) {
	for _, abi := range []int{1, 3, 4, 6, 8, 9, 11} {
		t.Run(fmt.Sprint("ABI ", abi), func(t *testing.T) {
			t.Parallel()
			want := []string{"shell cannot chmod outside", "shell cannot see that a file exists outside", "shell has shared memory",
				"edit cannot write .git", "shell cannot add to .git", "shell cannot rename .git",
				"shell has UDP", "the host cannot reach the shell's server", "shell cannot see other processes"}
			if min(abi, plan.LandlockABI()) < 6 {
				want = append(want, "shell cannot signal other processes")
			}
			want = append(want, "a server cannot read a hidden file in its folder", "a server cannot write .git")
			if got := verify(t, &landlock.Backend{MaxABI: abi})[sandboxtest.Excused]; !slices.Equal(got, want) {
				t.Errorf("excused %q, want %q", got, want)
			}
		})
	}
}

func TestSuiteOnOff(t *testing.T) { verify(t, off.Backend{}) }

// boaster has no walls, and says that it has them all.
type boaster struct{ off.Backend }

func (b boaster) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	facts, err := b.Backend.Probe(ctx, q)
	facts.Isolation.Strength = sandbox.Full
	return facts, err
}

func TestSuiteFailsEveryDenialWithoutWalls(t *testing.T) {
	names := verify(t, boaster{})
	for _, name := range slices.Concat(names[sandboxtest.Held], names[sandboxtest.Excused]) {
		// A worker is untraceable with no sandbox too.
		if strings.Contains(name, "cannot") && !strings.Contains(name, "its worker") {
			t.Errorf("%q passed with no sandbox", name)
		}
	}
}

// again runs tests in a copy of this program, and fails if they do.
func again(t *testing.T, attr *syscall.SysProcAttr, wrapper []string, tests string, env ...string) {
	dir := tempDir(t)
	must(t, os.Chmod(dir, 0o755))
	self, err := os.Executable()
	must(t, err)
	copyProgram(t, self, dir+"/test")
	args := append(wrapper, dir+"/test", "-test.v", "-test.run", tests)
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = dir, append(os.Environ(), env...), attr
	out, err := cmd.CombinedOutput()
	if cmd.Process == nil {
		lacking(t, err) // such as a container with only one user
	}
	if err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if !strings.Contains(string(out), "--- PASS") {
		lacking(t, fmt.Errorf("nothing ran:\n%s", out))
	}
}

func TestSuiteAsOrdinaryUser(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("the other tests have run as one")
	}
	t.Parallel()
	const unused = 54321
	again(t, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: unused, Gid: unused}}, nil,
		"^TestSuiteOn|^TestSuiteFails|^TestNothingOutlivesAStopped|^TestGitIsReadOnly", "TMPDIR=/tmp")
}
