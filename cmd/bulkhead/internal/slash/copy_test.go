//go:build unix

package slash

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestCopyUsesTheTerminalAndNoToolFromTheWorkspace(t *testing.T) {
	f := newFake(t)
	workspace, tool := f.state.Session.Workspace, "#!/bin/sh\nexec /bin/cat >~/clipboard"
	t.Setenv("DISPLAY", "made-up")
	t.Setenv("PATH", workspace+":"+f.home)
	if err := os.Symlink(write(t, workspace, "xclip", tool), filepath.Join(f.home, "xclip")); err != nil {
		t.Fatal(err)
	}
	long := strings.Repeat("x", maxOSC52+1)
	if sequence, err := Copy(t.Context(), workspace, "hé"); sequence != "\x1b]52;c;aMOp\a" || err != nil {
		t.Errorf("%q, %v", sequence, err)
	}
	if _, err := Copy(t.Context(), workspace, long); err == nil {
		t.Error("the workspace's program was used")
	}
	write(t, f.home, "xsel", tool)
	sequence, err := Copy(t.Context(), workspace, long)
	if got, _ := os.ReadFile(filepath.Join(f.home, "clipboard")); string(got) != long || sequence != "" || err != nil {
		t.Errorf("%d bytes, %.20q, %v", len(got), sequence, err)
	}
}

func TestCopyInTmux(t *testing.T) {
	program, u, f := harness.Need(t, "tmux"), harness.New(t), newFake(t)
	socket := filepath.Join(u.Root, "tmux")
	tmux := func(args ...string) harness.Result {
		return u.Launch(u.Program(program, append([]string{"-S", socket, "-f", os.DevNull}, args...)...)).Wait()
	}
	tmux("new-session", "-d", "sleep 60")
	defer tmux("kill-server")
	t.Setenv("TMUX", socket+",0,0")
	sequence, err := Copy(t.Context(), f.state.Session.Workspace, "a\nb")
	if got := tmux("show-buffer"); got.Stdout != "a\nb" || err != nil || !strings.HasSuffix(sequence, "\x1bPtmux;\x1b\x1b]52;c;YQpi\a\x1b\\") {
		t.Errorf("%v, %q, %v", got, sequence, err)
	}
}
