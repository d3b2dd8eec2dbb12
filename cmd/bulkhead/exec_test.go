//go:build linux

package main

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestExecIsByteExactAndStartsWhereYouAre(t *testing.T) {
	u := newUser(t)
	u.Write("sub/here", "marker")
	data := make([]byte, 2<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	cmd := u.Command("exec", "--workspace", "..", "--", "sh", "-c", "cat; cat here >&2; exit 42")
	cmd.Dir, cmd.Stdin = u.Workspace+"/sub", bytes.NewReader(data)
	if r := u.Launch(cmd).Wait(); r.Code != 42 || r.Stdout != string(data) || !strings.HasSuffix(r.Stderr, "marker") {
		t.Errorf("status %d, %d bytes, %q", r.Code, len(r.Stdout), r.Stderr)
	}
}

func TestExecGivesAnInteractiveShell(t *testing.T) {
	u := newUser(t)
	harness.Need(t, "bash")
	term := harness.OpenTerminal(t).Start(u, u.Command("exec", "--", "env", "PS1=ready>", "bash", "--norc"))
	term.Await("ready>")
	term.Press("sh -c 'echo $TERM $(stty size); exec sleep 900'\r")
	term.Await("xterm 30 100")
	term.Press("\x1a")
	term.Await("Stopped")
	term.Press("kill -KILL %1; disown -a; until [ \"$(stty size)\" = '40 120' ]; do sleep 0.05; done; exit 5\r")
	term.Resize(40, 120)
	term.Ends(5)
}

func TestExecRestoresTheTerminalHoweverItEnds(t *testing.T) {
	u := newUser(t)
	for _, c := range []struct {
		end  func(*harness.Terminal)
		code int
	}{
		{func(term *harness.Terminal) { term.Press("\x03") }, 130},
		{func(term *harness.Terminal) { harness.Must(t, term.Cmd.Process.Signal(syscall.SIGTERM)) }, 143},
		{func(term *harness.Terminal) { harness.Must(t, syscall.Kill(term.Tree()[1].PID, syscall.SIGKILL)) }, 1},
	} {
		term := harness.OpenTerminal(t).Start(u, u.Command("exec", "--", "sh", "-c", "echo ready; exec sleep 900"))
		term.Await("ready")
		if !term.Changed() {
			t.Error("the terminal was never raw")
		}
		c.end(term)
		term.Ends(c.code)
	}
}

func TestExecKeepsARedirectedOutputOffTheTerminal(t *testing.T) {
	u := newUser(t)
	var out strings.Builder
	cmd := u.Command("exec", "--", "sh", "-c", "test -t 0 && echo out")
	cmd.Stdout = &out
	if harness.OpenTerminal(t).Start(u, cmd).Ends(0); out.String() != "out\n" {
		t.Errorf("%q", &out)
	}
}

func TestTheShellCollectsOrphansInEachSandbox(t *testing.T) {
	for _, backend := range []string{"bwrap", "landlock", "off"} {
		t.Run(backend, func(t *testing.T) {
			u := newUser(t)
			if backend != "off" {
				u.NeedSandbox(backend)
			}
			// kill -0 succeeds on a zombie.
			r := u.Launch(run(t, u, "--profile write --sandbox "+backend+" go",
				bash("sleep 900 & echo $! >pid"),
				bash("kill $(cat pid) && while kill -0 $(cat pid); do sleep 0.01; done && touch collected; exit 9"), scripted.Say("ok"))).Wait()
			if r.Code != 0 || !u.Exists("collected") || !strings.Contains(r.Stderr, "exit status 9") {
				t.Error(r)
			}
		})
	}
}
