package winproc

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"bulkhead/sandbox"
)

func TestMain(m *testing.M) {
	switch os.Getenv("ROLE") {
	case "":
		os.Exit(m.Run())
	case "write": // to a handle, by its number
		var handle uintptr
		_, _ = fmt.Sscan(os.Args[1], &handle)
		_, _ = os.NewFile(handle, "").WriteString("leaked")
		fmt.Fprint(os.Stderr, "last words")
		os.Exit(3)
	case "parent":
		cmd := exec.Command(os.Args[0])
		if cmd.Env = []string{"ROLE=idle"}; cmd.Start() == nil {
			fmt.Println(cmd.Process.Pid)
		}
		_, _ = io.Copy(io.Discard, os.Stdin)
	case "idle":
		time.Sleep(10 * time.Minute)
	}
}

func self(t *testing.T, role string, args ...string) Command {
	path, err := os.Executable()
	line, bad := Line(path, args...)
	if err != nil || bad != nil {
		t.Fatal(err, bad)
	}
	return Command{Path: path, Line: line, Env: []string{"ROLE=" + role}}
}

func startWorker(t *testing.T, c Command, stderr io.Writer) sandbox.Process {
	t.Helper()
	p, err := StartWorker(c, true, stderr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Kill(); p.Stream().Close(); _ = p.Wait() })
	return p
}

func TestTheSystemReadsBackAnyArgumentsOnWindows(t *testing.T) {
	random, letters := rand.New(rand.NewPCG(1, 2)), []rune("a \t\"\"\\\\\\é&%\n😀")
	for range 2000 {
		args := make([]string, random.IntN(4))
		for i := range args {
			for range random.IntN(6) {
				args[i] += string(letters[random.IntN(len(letters))])
			}
		}
		line, _ := Line(`C:\a b\p.exe`, args...)
		if got, err := windows.DecomposeCommandLine(line); err != nil || !slices.Equal(got[1:], args) {
			t.Fatalf("%q came back as %q, %v", args, got, err)
		}
	}
}

func TestOnlyTheListedHandlesAreInheritedOnWindows(t *testing.T) {
	for _, listed := range []bool{false, true} {
		read, write, _ := os.Pipe() // inheritable
		c := self(t, "write", fmt.Sprint(write.Fd()))
		if listed {
			cmd := exec.Command(c.Path, fmt.Sprint(write.Fd()))
			cmd.Env, cmd.SysProcAttr = c.Env, &syscall.SysProcAttr{AdditionalInheritedHandles: []syscall.Handle{syscall.Handle(write.Fd())}}
			_ = cmd.Run()
		} else {
			var said strings.Builder
			if err := startWorker(t, c, &said).Wait(); err == nil || err.Error() != "exit status 3" || !strings.HasSuffix(said.String(), "last words") {
				t.Errorf("it ended with %v, and said %q", err, said.String())
			}
		}
		write.Close()
		if got, _ := io.ReadAll(read); (string(got) == "leaked") != listed {
			t.Errorf("listed is %t, and the pipe has %q", listed, got)
		}
		read.Close()
	}
}

func TestAWorkersChildrenEndWithItOnWindows(t *testing.T) {
	for name, end := range map[string]func(sandbox.Process){
		"killed":   func(p sandbox.Process) { p.Kill() },
		"finished": func(p sandbox.Process) { p.Stream().Close() },
	} {
		p := startWorker(t, self(t, "parent"), nil)
		var child int
		if _, err := fmt.Fscan(bufio.NewReader(p.Stream()), &child); err != nil {
			t.Fatal(err)
		}
		ended := watch(t, child)
		if ended(0) {
			t.Fatal("the child ended by itself")
		}
		end(p)
		if _ = p.Wait(); !ended(60_000) {
			t.Errorf("the child of a worker that %s lives on", name)
		}
	}
}

func TestKillTreeEndsDescendantsOnWindows(t *testing.T) {
	cmd := exec.Command(self(t, "").Path)
	cmd.Env = []string{"ROLE=parent"}
	in, _ := cmd.StdinPipe()
	defer in.Close()
	out, _ := cmd.StdoutPipe()
	var child int
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	} else if _, err := fmt.Fscan(out, &child); err != nil {
		t.Fatal(err)
	}
	ended := watch(t, child)
	if err := KillTree(cmd.Process.Pid); err != nil || cmd.Wait() == nil || !ended(60_000) {
		t.Errorf("the tree lives on: %v", err)
	}
}

func watch(t *testing.T, pid int) func(milliseconds uint32) bool {
	process, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = windows.TerminateProcess(process, 1), windows.CloseHandle(process) })
	return func(milliseconds uint32) bool {
		state, _ := windows.WaitForSingleObject(process, milliseconds)
		return state == windows.WAIT_OBJECT_0
	}
}

func TestAProcessThatIsNoAppContainerDoesNotRunOnWindows(t *testing.T) {
	if contained(windows.CurrentProcess()) == nil {
		t.Error("this process passes for an AppContainer")
	}
	if windows.NewLazySystemDLL("ntdll.dll").NewProc("wine_get_version").Find() != nil {
		return // this system has them
	}
	sid, _ := windows.StringToSid("S-1-15-2-1-2-3-4-5-6-7")
	c := self(t, "write", "0")
	c.Container = &Container{SID: sid, Capabilities: []*windows.SID{sid}, Childless: true}
	if _, err := StartWorker(c, false, nil); err == nil {
		t.Error("it was started")
	}
}
