//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

const question = " no: "

func bash(command string) scripted.Reply {
	return scripted.Do(scripted.Use("bash", catalog.BashArgs{Command: command}))
}

// run is `bulkhead run` against a model that gives these replies.
func run(t *testing.T, u *harness.User, args string, replies ...scripted.Reply) *exec.Cmd {
	model := harness.Model(t, scripted.Steps(replies...))
	return u.Command(append(strings.Fields("run "+args), scripted.Chat.Flags(model.URL)...)...)
}

func TestApprovalsOnATerminal(t *testing.T) {
	u := newUser(t)
	write := scripted.Do(scripted.Use("write", catalog.WriteArgs{Path: "new.txt", Content: "first\nlast\n"}))
	term := harness.OpenTerminal(t).Start(u, run(t, u, "go",
		bash("touch refused"), write, bash("echo x >>session"), bash("echo x >>session"), bash("echo x >>always"), scripted.Say("The answer.")))
	for _, step := range [][2]string{{"touch refused", "n"}, {"+last", "y"}, {">>session", "s"}, {">>always", "a"}} {
		term.Await("│ ")
		term.Await(step[0])
		term.Await(question)
		term.Press(step[1])
	}
	screen := term.Ends(3)
	if u.Exists("refused") || u.Read("new.txt") != "first\nlast\n" || u.Read("session") != "x\nx\n" {
		t.Error("the answers were not followed")
	}
	if strings.Count(screen, question) != 4 || strings.Count(screen, "The answer.") != 1 {
		t.Error("want four questions and one answer")
	}

	r := u.Launch(run(t, u, "go", bash("echo x >>always"), bash("echo x >>session"), scripted.Say("ok"))).Wait()
	if r.Code != 3 || !strings.Contains(r.Stderr, "--profile write") || u.Read("always") != "x\nx\n" || u.Read("session") != "x\nx\n" {
		t.Errorf("only the answer a should outlive the session: %s", r)
	}
}

func TestAQuestionWithNoRuleTakesOnlyYesOrNo(t *testing.T) {
	u := newUser(t)
	u.Env = append(u.Env, "BULKHEAD_ASK=bash(touch *)")
	term := harness.OpenTerminal(t).Start(u, run(t, u, "go", bash("touch refused"), bash("touch allowed"), scripted.Say("Over.")))
	for _, key := range []string{"s", "a", "n", "y"} {
		term.Await(question)
		term.Press(key)
	}
	screen := term.Ends(3)
	if u.Exists("refused") || !u.Exists("allowed") || strings.Contains(screen, "[s]") || strings.Contains(screen, "[a]") {
		t.Error("s or a was offered or taken")
	}
}

func TestOnlyAKeyPressedForTheQuestionAnswersIt(t *testing.T) {
	u := newUser(t)
	term := harness.OpenTerminal(t)
	term.Press("y")
	term.Await("y") // its echo
	term.Start(u, run(t, u, "go", bash("touch early"), bash("touch meant"), scripted.Say("ok")))
	for _, stray := range []string{"\x1b[A", "say yes"} {
		term.Await(question)
		term.Press(stray)
	}
	term.Await(question)
	term.Press("n")
	term.Await(question)
	term.Press("y\r")
	if term.Ends(3); u.Exists("early") || !u.Exists("meant") {
		t.Error("a stray key approved, or a real one did not")
	}
}

func TestHostileTextReachesTheTerminalAsText(t *testing.T) {
	u := newUser(t)
	const hostile = "\x1b]0;title\a\x1b[1A\u009b2J\u202e"
	cmd := run(t, u, "go", bash("echo '"+hostile+"'; false"), scripted.Say("Said "+hostile))
	cmd.Stdin, cmd.Env = strings.NewReader("piped, and yet it asks"), append(cmd.Env, "NO_COLOR=1")
	term := harness.OpenTerminal(t).Start(u, cmd)
	term.Await(`│ echo '\x1b]0;title\x07\x1b[1A\u009b2J\u202e'; false`)
	term.Await(question)
	term.Press("y")
	if screen := strings.ReplaceAll(term.Ends(0), "\r\x1b[K", ""); strings.ContainsAny(screen, "\x1b\a\u009b\u202e") {
		t.Error("a control character was printed")
	}
}

func TestCtrlCAtAQuestion(t *testing.T) {
	u := newUser(t)
	term := harness.OpenTerminal(t).Start(u, run(t, u, "", bash("touch ran")))
	term.Await("> ")
	term.Press("a typed prompt\n")
	term.Await(question)
	term.Press("\x03")
	if screen := term.Ends(130); u.Exists("ran") || !strings.Contains(screen, "--resume") {
		t.Error("want no call, and how to resume")
	}
}

// sleeping starts a run, and returns it with its supervisor's pid once its command is running.
func sleeping(t *testing.T, u *harness.User) (*harness.Running, int) {
	r := u.Launch(run(t, u, "--profile write --output json go", bash("touch began; sleep 900")))
	harness.Eventually(t, "the command", func() bool { return u.Exists("began") })
	return r, r.Tree()[1].PID
}

func TestSIGTERMInterrupts(t *testing.T) {
	r, _ := sleeping(t, newUser(t))
	harness.Must(t, r.Cmd.Process.Signal(syscall.SIGTERM))
	if got := r.Wait(); got.Code != 130 || !strings.Contains(got.Stdout, `"stop":"interrupted"`) {
		t.Error(got)
	}
}

func TestASecondSignalDoesNotWaitForTheSupervisor(t *testing.T) {
	r, supervisor := sleeping(t, newUser(t))
	harness.Must(t, syscall.Kill(supervisor, syscall.SIGSTOP))
	defer func() { _ = syscall.Kill(supervisor, syscall.SIGCONT) }()
	harness.Must(t, r.Cmd.Process.Signal(syscall.SIGINT))
	harness.Must(t, r.Cmd.Process.Signal(syscall.SIGTERM))
	// Had it waited, it would have gone on to print the result.
	if got := r.Wait(); got.Code != 130 || got.Stdout != "" {
		t.Error(got)
	}
}

func TestADeadSupervisorIsNamedWithHowToResume(t *testing.T) {
	r, supervisor := sleeping(t, newUser(t))
	harness.Must(t, syscall.Kill(supervisor, syscall.SIGKILL))
	if got := r.Wait(); got.Code != 1 || !strings.Contains(got.Stderr, "signal: killed") || !strings.Contains(got.Stderr, "--resume") {
		t.Error(got)
	}
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	u := newUser(t)
	for _, cmd := range []*exec.Cmd{run(t, u, "--output stream-json go", scripted.Say("ok")), u.Command("exec", "--", "yes"), u.Command("doctor")} {
		read, write, err := os.Pipe()
		harness.Must(t, err)
		read.Close()
		cmd.Stdout = write
		if got := u.Launch(cmd).Wait(); got.Code != 141 || strings.Contains(got.Stderr, "pipe") {
			t.Error(cmd, got)
		}
		write.Close()
	}
}

func TestTheConsolesEnvironmentCannotBeRead(t *testing.T) {
	t.Parallel()
	u := harness.Ordinary(t)
	input, hold, err := os.Pipe()
	harness.Must(t, err)
	defer input.Close()
	defer hold.Close()
	console, control := u.Command("run"), u.Program("/bin/sh", "-c", "read x")
	console.Stdin, control.Stdin = input, input
	readable := func(cmd *exec.Cmd) bool {
		got := u.Launch(u.Program("/bin/cat", fmt.Sprintf("/proc/%d/environ", cmd.Process.Pid))).Wait()
		return strings.Contains(got.Stdout, harness.Key)
	}
	u.Launch(control)
	r := u.Launch(console)
	harness.Eventually(t, "the supervisor", func() bool { return len(r.Tree()) > 1 })
	if readable(console) || !readable(control) {
		t.Error("want the key readable in a plain process, and not in the console")
	}
}

func TestTrustAsks(t *testing.T) {
	u := newUser(t)
	u.Write(".bulkhead/config.toml", "profile = \"write\"\n")
	if r := u.Run("trust"); r.Code != 1 || !strings.Contains(r.Stdout, "profile") || !strings.Contains(r.Stderr, "--yes") {
		t.Fatal(r)
	}
	for _, c := range []struct {
		key, verdict string
		code         int
	}{{"n", "bash: ask", 1}, {"y", "bash: allow", 0}} {
		term := harness.OpenTerminal(t).Start(u, u.Command("trust"))
		term.Await(question)
		term.Press(c.key)
		term.Ends(c.code)
		if r := u.Run("policy", "explain", "bash"); !strings.HasPrefix(r.Stdout, c.verdict) {
			t.Errorf("after %s: %s", c.key, r)
		}
	}
}

func TestAPastedPromptArrivesWhole(t *testing.T) {
	u := newUser(t)
	model := harness.Model(t, scripted.Steps(scripted.Say("ok")))
	term := harness.OpenTerminal(t).Start(u, u.Command(append([]string{"run"}, scripted.Chat.Flags(model.URL)...)...))
	term.Await("> ")
	term.Press("explain this:\nrm -rf build\nmake")
	term.Ends(0)
	if got := strings.Join(model.Requests()[0].Prompts, ""); !strings.Contains(got, "explain this:\nrm -rf build\nmake") {
		t.Errorf("%q", got)
	}
}
