//go:build unix

package tether

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/sandboxtest/subject"
)

// The test program is its own worker, and a launcher that can be killed.
func TestMain(m *testing.M) {
	Enter()
	subject.IfAsked()
	if len(os.Args) < 3 || os.Args[1] != "launch" {
		os.Exit(m.Run())
	}
	proc, err := start(os.Getenv("MARK"), os.Args[2] == "commands")
	if err == nil {
		err = do(proc, "hang", "")
	}
	fmt.Println(err)
	time.Sleep(time.Minute)
}

func start(mark string, commands bool) (sandbox.Process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	proc, err := Start(context.Background(), sandbox.Spec{Program: self, Args: []string{subject.Role, mark}, Grant: sandbox.Grant{Exec: commands}}, Options{})
	if err == nil && commands {
		err = do(proc, "detach", mark)
	}
	return proc, err
}

func do(proc sandbox.Process, verb, object string) error {
	var outcome subject.Outcome
	err := errors.Join(json.NewEncoder(proc.Stream()).Encode(subject.Act{Verb: verb, Object: object}), json.NewDecoder(proc.Stream()).Decode(&outcome))
	if outcome.Err != "" {
		return errors.New(outcome.Err)
	}
	return err
}

func eventually(t *testing.T, mark string, count int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); len(subject.Marked(mark)) != count; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("want %d processes, and there are %v", count, subject.Marked(mark))
		}
	}
}

func TestKillEndsAStoppedWorkerAndItsDetachedCommand(t *testing.T) {
	mark := rand.Text()
	proc, err := start(mark, true)
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, mark, 3)
	for _, pid := range subject.Marked(mark) {
		_ = unix.Kill(pid, unix.SIGSTOP)
	}
	proc.Kill()
	proc.Kill()
	if err := proc.Wait(); err == nil || len(subject.Marked(mark)) > 0 {
		t.Errorf("it ended with %v, and left %v", err, subject.Marked(mark))
	}
}

func TestAWorkerThatIgnoresItsStreamEndsWithItsLauncher(t *testing.T) {
	for kind, processes := range map[string]int{"commands": 3, "alone": 1} {
		mark := rand.Text()
		launcher := exec.Command(os.Args[0], "launch", kind)
		launcher.Env = []string{"MARK=" + mark}
		out, err := launcher.StdoutPipe()
		var said string
		if err == nil && launcher.Start() == nil {
			_, _ = fmt.Fscanln(out, &said)
		}
		if said != "<nil>" {
			t.Fatalf("it said %q", said)
		}
		eventually(t, mark, processes)
		_, _ = launcher.Process.Kill(), launcher.Wait()
		eventually(t, mark, 0)
	}
}

func TestAWorkersOwnExitEndsItsBackgroundCommands(t *testing.T) {
	self, _ := os.Executable()
	mark := rand.Text()
	proc, err := Start(t.Context(), sandbox.Spec{Program: self, Args: []string{subject.Role}, Grant: sandbox.Grant{Exec: true}}, Options{})
	if err == nil {
		err = do(proc, "sh", fmt.Sprintf("'%s' %s --idle %s >/dev/null 2>&1 &", self, subject.Role, mark))
	}
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, mark, 1)
	proc.Stream().Close()
	if err := proc.Wait(); err != nil || len(subject.Marked(mark)) > 0 {
		t.Errorf("it ended with %v, and left %v", err, subject.Marked(mark))
	}
}

func TestAFailedStartSaysWhy(t *testing.T) {
	self, _ := os.Executable()
	for _, commands := range []bool{false, true} {
		if _, err := Start(t.Context(), sandbox.Spec{Program: self, Grant: sandbox.Grant{Exec: commands, Dir: "/no/such/folder"}}, Options{}); err == nil || !strings.Contains(err.Error(), "/no/such/folder") {
			t.Errorf("got %v", err)
		}
	}
}

// No signal is sent here: reach only says what walls would.
func TestBehindWallsAReaperTakesWhatItCanSignalAndNothingOlder(t *testing.T) {
	var children [2]int
	for i := range children {
		child := exec.Command("sleep", "60")
		child.SysProcAttr = &unix.SysProcAttr{Setsid: true}
		if err := child.Start(); err != nil {
			t.Fatal(err)
		}
		defer func() { _, _ = child.Process.Kill(), child.Wait() }()
		children[i] = child.Process.Pid
	}
	walls := func(pid int) error {
		if pid == children[0] || pid == os.Getpid() || pid == 1 {
			return nil
		}
		return unix.EPERM
	}
	const launcher = 2
	if got := membersFrom(launcher, true, walls)(); !slices.Equal(got, children[:1]) {
		t.Errorf("it takes %v of %v", got, children)
	}
	if got := membersFrom(launcher, true, func(int) error { return nil })(); slices.Contains(got, children[0]) {
		t.Errorf("with walls that do not hold, it takes %v", got)
	}
}
