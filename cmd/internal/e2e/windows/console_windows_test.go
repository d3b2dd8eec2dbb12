package windows

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/sandbox/winproc"
)

// console runs bulkhead on a pseudoconsole, as a terminal would.
type console struct {
	*winproc.Process
	keys   *os.File
	screen chan string
	seen   string
}

func onConsole(t *testing.T, u *harness.User, args ...string) *console {
	t.Helper()
	in, keys, _ := os.Pipe()
	screen, out, _ := os.Pipe()
	defer in.Close()
	defer out.Close()
	c, cmd := &console{keys: keys, screen: make(chan string, 1<<12)}, u.Command(args...)
	start := winproc.Command{Path: filepath.Join(u.Workspace, "helper.exe"), Dir: cmd.Dir, Env: cmd.Env}
	start.Line, _ = winproc.Line(start.Path, append([]string{"attach"}, cmd.Args...)...)
	// A test runner may have had Ctrl-C ignored, which is inherited.
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("SetConsoleCtrlHandler").Call(0, 0)
	err := windows.CreatePseudoConsole(windows.Coord{X: 200, Y: 50}, windows.Handle(in.Fd()), windows.Handle(out.Fd()), 0, &start.Console)
	if err == nil {
		c.Process, err = winproc.Start(start)
	}
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := screen.Read(buffer)
			if err != nil {
				return
			}
			c.screen <- string(buffer[:n])
		}
	}()
	t.Cleanup(func() {
		c.Kill()
		c.AwaitEmpty()
		c.Close()
		keys.Close()
		windows.ClosePseudoConsole(start.Console)
	})
	return c
}

func (c *console) await(t *testing.T, word string) {
	t.Helper()
	for late := time.After(90 * time.Second); !strings.Contains(c.seen, word); {
		select {
		case more := <-c.screen:
			c.seen += more
		case <-late:
			t.Fatalf("the console never showed %q:\n%q", word, c.seen)
		}
	}
}

func TestAConsoleApprovesAndInterruptsOnWindows(t *testing.T) {
	u := withHelper(t)
	model := harness.Model(t, finishing(scripted.Use("bash", args{"command": `.\helper.exe detach pid stay`})))
	c := onConsole(t, u, flags(model, "--profile", "ask", "Start it.")...)
	c.await(t, "[n]")
	if _, err := os.Stat(filepath.Join(u.Workspace, "pid")); err == nil {
		t.Fatal("it ran before it was approved")
	}
	_, _ = c.keys.WriteString("y")
	ended := watch(t, u, "pid")
	if underWine() { // there the key ends every program on a pseudoconsole at once
		u.Write("interrupt", "")
	} else {
		_, _ = c.keys.WriteString("\x03")
	}
	harness.Eventually(t, "Ctrl-C to end the command's child", ended)
	if status := c.Wait(); status != 130 {
		for len(c.screen) > 0 {
			c.seen += <-c.screen
		}
		t.Errorf("exit status %d; want 130:\n%q", status, c.seen)
	}
}
