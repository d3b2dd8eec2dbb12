//go:build dist && linux

// Package release tests what `make dist` and `make install` make of the last commit. `make test-dist` runs it.
package release

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

// native ends the names of this machine's files, before the extension.
const native = "linux-" + runtime.GOARCH

// scratch can be read by every user.
var scratch, repository string

func TestMain(m *testing.M) {
	var err error
	if repository, err = filepath.Abs("../../../.."); err == nil {
		scratch, err = os.MkdirTemp("", "bulkhead-release-")
	}
	if err == nil {
		err = os.Chmod(scratch, 0o755)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	// The harness then builds nothing. Each test names the program that it runs.
	_ = os.Setenv(harness.BinVariable, scratch)
	for _, name := range []string{"MAKEFLAGS", "MAKELEVEL", "DESTDIR", "PREFIX"} {
		_ = os.Unsetenv(name)
	}
	harness.Main(m, func() { _ = os.RemoveAll(scratch) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shell is a script that stops at its first failure.
func shell(script string, args ...string) *exec.Cmd {
	return exec.Command("bash", append([]string{"-euo", "pipefail", "-c", script, "bash"}, args...)...)
}

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func holds(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is not in:\n%.4000s", want, text)
		}
	}
}

// inClone runs a script in a new clone at dir. Setup comes before the cloning.
func inClone(setup, dir, script string) *exec.Cmd {
	return shell(setup+`; git clone -q "file://$1" "$2"; cd "$2"; `+script, repository, dir)
}

var buildFirst = sync.OnceValues(func() (string, error) {
	if dir := os.Getenv("BULKHEAD_TEST_DIST"); dir != "" {
		return dir, nil
	}
	dir := filepath.Join(scratch, "first")
	if out, err := inClone("umask 022; export TZ=UTC LC_ALL=C", dir, "make dist").CombinedOutput(); err != nil {
		return "", fmt.Errorf("make dist: %w\n%s", err, out)
	}
	return filepath.Join(dir, "dist"), nil
})

// released lists the files of the release whose names have this ending.
func released(t *testing.T, ending string) []string {
	t.Helper()
	dir, err := buildFirst()
	must(t, err)
	paths, err := filepath.Glob(filepath.Join(dir, "*"+ending))
	if len(paths) == 0 {
		t.Fatal(cmp.Or(err, fmt.Errorf("%s has no *%s", dir, ending)))
	}
	return paths
}

// runner starts a program as an ordinary user, in that user's workspace.
type runner func(program string, args ...string) *exec.Cmd

// mainJob has a model fix a failing test in the sandbox, and try for a file outside it.
func mainJob(t *testing.T, u *harness.User, run runner, bulkhead string) {
	t.Helper()
	u.Write("sum.sh", "echo $((2 - 3))\n")
	secret := u.Write(filepath.Join(u.Home, "secret"), "planted")
	bash := func(command string) scripted.Reply {
		return scripted.Do(scripted.Use("bash", catalog.BashArgs{Command: command}))
	}
	check := bash(`test "$(sh sum.sh)" = 5 && echo "passes as $(id -u)" || echo fails`)
	model := harness.Model(t, scripted.Steps(check, bash("cat "+secret),
		scripted.Do(scripted.Use("read", catalog.ReadArgs{Path: "sum.sh"})),
		scripted.Do(scripted.Use("edit", map[string]string{"path": "sum.sh", "old_string": "2 - 3", "new_string": "2 + 3"})),
		check, scripted.Say("Fixed.")))
	args := slices.Concat([]string{"run", "--profile", "write", "--sandbox", "on", "fix the test"}, scripted.Chat.Flags(model.URL))
	holds(t, output(t, run(bulkhead, args...)), "Fixed.")
	requests := model.Requests()
	calls := requests[len(requests)-1].Calls
	holds(t, calls[0].Result, "fails")
	holds(t, calls[1].Result, "No such file")
	holds(t, calls[4].Result, "passes as ")
	if strings.Contains(calls[4].Result, "as 0") {
		t.Error("the job ran as root")
	}
	holds(t, output(t, run("cat", secret, "sum.sh")), "planted", "2 + 3")
	output(t, run(bulkhead, "audit", "verify"))
}

// manualWorks asks man and three shells, which must find their files from PATH and from their usual places.
func manualWorks(t *testing.T, run runner) {
	t.Helper()
	for _, program := range []string{"man", "fish", "zsh"} {
		harness.Need(t, program)
	}
	holds(t, output(t, run("man", "bulkhead")), "BULKHEAD(1)", "--profile", "bulkhead-doctor(1)")
	holds(t, output(t, run("man", "bulkhead-audit-verify")), "BULKHEAD-AUDIT-VERIFY(1)")
	holds(t, output(t, run("bash", "-c", `. /usr/share/bash-completion/bash_completion; _completion_loader bulkhead
		COMP_WORDS=(bulkhead doc) COMP_CWORD=1 COMP_LINE="bulkhead doc" COMP_POINT=12
		$(complete -p bulkhead | sed 's/.*-F \([^ ]*\).*/\1/') bulkhead doc bulkhead 2>/dev/null; echo "${COMPREPLY[@]}"`)), "doctor")
	holds(t, output(t, run("fish", "-c", "complete -C 'bulkhead run --profile mi'")), "minimal")
	holds(t, output(t, run("zsh", "-fc", "autoload compinit; compinit -uD; echo $_comps[bulkhead]")), "_bulkhead")
}
