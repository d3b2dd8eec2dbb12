//go:build unix

package shell

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

type fixture struct {
	testing.TB
	tool     sdk.Tool
	scope    wire.Scope
	progress io.Writer
}

func setUp(t testing.TB) *fixture {
	workspace, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return &fixture{TB: t, tool: Worker().Tools[0], scope: wire.Scope{Workspace: workspace, Scratch: t.TempDir()}}
}

func (f *fixture) call(ctx context.Context, args catalog.BashArgs) wire.Result {
	raw, _ := json.Marshal(args)
	return f.tool.Run(ctx, sdk.Call{Call: wire.Call{Args: raw, Scope: f.scope}, Progress: f.progress})
}

func (f *fixture) run(command string) wire.Result {
	return f.call(f.Context(), catalog.BashArgs{Command: command})
}

func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for " + what)
		}
	}
}

// gone counts a zombie as gone, since not every container's first process reaps.
func gone(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
}

func firstNumber(t testing.TB, text string) (n int) {
	t.Helper()
	if _, err := fmt.Sscan(regexp.MustCompile(`\d+`).FindString(text), &n); err != nil {
		t.Fatalf("no number in %q", text)
	}
	return n
}

type writerFunc func([]byte)

func (w writerFunc) Write(p []byte) (int, error) { w(p); return len(p), nil }

func TestResults(t *testing.T) {
	f := setUp(t)
	for _, c := range []struct {
		command, want string
		failed        bool
	}{
		{"echo 1; echo 2 >&2; echo 3", "1\n2\n3\n", false},
		{"cd /; export LEFT=1", "(no output)", false},
		{"pwd; echo \"[$LEFT]\"", f.scope.Workspace + "\n[]\n", false},
		{"cat; echo read", "read\n", false},
		{"echo oops; exit 3", "oops\n[exit status 3]", true},
		{"kill -TERM $$", "(no output)\n[ended by signal 15 SIGTERM]", true},
		{"kill -TERM 0", "(no output)\n[ended by signal 15 SIGTERM]", true},
		{"-x 2>/dev/null; echo ran", "ran\n", false},
		{"yes | head -n 1", "y\n", false},
		{`printf '\033[31m1%%\r100%%\033[0m \377'`, "100% \uFFFD", false},
		{": " + strings.Repeat("x", 3<<20) + "\necho long; cat; exit 4", "long\n[exit status 4]", true},
		{" ", "the command is empty", true},
		{"echo \x00", "the command holds a NUL byte\nTo print one, use printf '\\0'.", true},
	} {
		if got := f.run(c.command); got.Text != c.want || got.IsError != c.failed {
			t.Errorf("%.60q: got %q, %v", c.command, got.Text, got.IsError)
		}
	}
	eventually(t, "the long command's file to go", func() bool {
		left, _ := os.ReadDir(f.scope.Scratch)
		return len(left) == 0
	})
}

func TestShServesWhereThereIsNoBash(t *testing.T) {
	sh, err := exec.LookPath("sh")
	if err != nil {
		t.Fatal(err)
	}
	f, dir := setUp(t), t.TempDir()
	if err := os.Symlink(sh, filepath.Join(dir, "sh")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir)
	if got := f.run("echo $0"); got.Text != "sh\n" {
		t.Error(got.Text)
	}
}

func TestCancelEndsTheGroupAndKeepsOutput(t *testing.T) {
	f := setUp(t)
	ctx, cancel := context.WithCancel(t.Context())
	f.progress = writerFunc(func([]byte) { cancel() })
	got := f.call(ctx, catalog.BashArgs{Command: "trap '' TERM; sleep 900 & echo $!; wait"})
	if !got.IsError || !strings.HasSuffix(got.Text, "\n[cancelled]") {
		t.Fatal(got.Text)
	}
	eventually(t, "the child to end", func() bool { return gone(firstNumber(t, got.Text)) })
}

func TestTimeout(t *testing.T) {
	got := setUp(t).call(t.Context(), catalog.BashArgs{Command: "sleep 900 | sleep 900", Timeout: 0.05})
	if !got.IsError || !strings.Contains(got.Text, "[timed out after 0.05 s") {
		t.Error(got.Text)
	}
}

func TestAmpersandReturnsAtOnceAndTheProcessCanGoOnWriting(t *testing.T) {
	f := setUp(t)
	got := f.run("mkfifo go done; (read x <go; head -c 5000000 /dev/zero; echo $? >done) & echo up")
	if got.Text != "up\n" || got.IsError {
		t.Fatal(got.Text)
	}
	if got := f.run("echo >go; cat done"); got.Text != "0\n" {
		t.Errorf("the writer ended with %q", got.Text)
	}
}

func TestAFloodInTheBackgroundDoesNotHoldTheCall(t *testing.T) {
	f := setUp(t)
	if got := f.run("yes & echo $! >pid"); got.IsError {
		t.Error(got.Text)
	}
	if got := f.run("kill $(cat pid)"); got.IsError {
		t.Error(got.Text)
	}
}

func TestAGigabyteKeepsMemoryFlatAndTheEnd(t *testing.T) {
	f := setUp(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	got := f.run("head -c 1073741824 /dev/zero; echo; echo the end")
	runtime.ReadMemStats(&after)
	if grew := after.TotalAlloc - before.TotalAlloc; grew > 16<<20 {
		t.Errorf("allocated %d bytes", grew)
	}
	tool, _ := catalog.Lookup("bash")
	if !strings.HasSuffix(got.Text, "\nthe end\n") || !strings.Contains(got.Text, "1073741833 bytes of output. The first 64 MiB") || tool.Budget.Cut(got.Text) != got.Text {
		t.Fatalf("%d bytes: %.200q", len(got.Text), got.Text)
	}
	if info, err := os.Stat(regexp.MustCompile(`/.*\.log`).FindString(got.Text)); err != nil || info.Size() != mostSaved {
		t.Error(info, err)
	}
}

func TestOutputIsNeverLostAtExit(t *testing.T) {
	f := setUp(t)
	for i := range 200 {
		if got := f.run(fmt.Sprint("echo ", i)); got.Text != fmt.Sprintln(i) {
			t.Fatalf("call %d: %q", i, got.Text)
		}
	}
}

func BenchmarkCall(b *testing.B) {
	b.Run("tool", func(b *testing.B) {
		f := setUp(b)
		for b.Loop() {
			f.run("true")
		}
	})
	b.Run("bash alone", func(b *testing.B) {
		path, _ := findShell()
		for b.Loop() {
			_ = exec.Command(path, "-c", "true").Run()
		}
	})
}
