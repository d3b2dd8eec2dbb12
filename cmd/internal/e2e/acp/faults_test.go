//go:build linux

package acp

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
)

// raw is an editor that writes its own lines.
type raw struct {
	*harness.User
	*harness.Running
	t     *testing.T
	in    io.WriteCloser
	out   *os.File
	lines *bufio.Reader
}

func newRaw(t *testing.T, flags ...string) *raw {
	e := &raw{User: harness.New(t), t: t}
	cmd := e.Command(agent(t, flags...)...)
	out, its, err := os.Pipe()
	if err == nil {
		defer its.Close()
		t.Cleanup(func() { out.Close() })
		e.in, err = cmd.StdinPipe()
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stdout, e.out, e.lines = its, out, bufio.NewReader(out)
	e.Running = e.Launch(cmd)
	e.request(1, "initialize", `{"protocolVersion": 1}`)
	e.await(`"id":1,"result"`)
	return e
}

func (e *raw) request(id int, method, params string) {
	fmt.Fprintf(e.in, `{"jsonrpc": "2.0", "id": %d, "method": %q, "params": %s}`+"\r\n", id, method, params)
}

// await returns the next line that has all of parts.
func (e *raw) await(parts ...string) string {
	e.t.Helper()
	for seen := ""; ; {
		line, err := e.lines.ReadString('\n')
		if seen += line; err != nil {
			e.t.Fatalf("no %q in:\n%s", parts, seen)
		} else if !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) }) {
			return line
		}
	}
}

// open returns a new session's id, which no update may have come before.
func (e *raw) open() string {
	e.t.Helper()
	e.request(2, "session/new", fmt.Sprintf(`{"cwd": %q, "mcpServers": []}`, e.Workspace))
	line := e.await("")
	if !strings.Contains(line, `"id":2,"result"`) {
		e.t.Fatal(line)
	}
	return regexp.MustCompile(`"sessionId":"(.*?)"`).FindStringSubmatch(line)[1]
}

func (e *raw) prompt(id int, session, text string) {
	e.request(id, "session/prompt", fmt.Sprintf(`{"sessionId": %q, "prompt": [{"type": "text", "text": %q}]}`, session, text))
}

func TestABadMessageCostsOneErrorAndTheSessionGoesOn(t *testing.T) {
	t.Parallel()
	e := newRaw(t)
	session := e.open()
	for line, want := range map[string]string{
		`{"jsonrpc": "2.0", "id": 7, "method": `: `"id":null,"error":{"code":-32700`,
		"\x00\xff":                               `"id":null,"error":{"code":-32700`,
		`[1, 2]`:                                 `"id":null,"error":{"code":-32600`,
		`{"id": 7, "method": 7}`:                 `"id":7,"error":{"code":-32600`,
		`{"id": 7, "method": "no/such"}`:         `"id":7,"error":{"code":-32601`,
		`{"id": 7, "method": "session/new"}`:     `"id":7,"error":{"code":-32602`,
		`{"id": 7, "method": "session/prompt", "params": "` + strings.Repeat("x", 11<<20) + `"}`: `"id":7,"error":{"code":-32600,"message":"the message is over the limit of 10 MiB`,
	} {
		fmt.Fprintln(e.in, line)
		if got := e.await(`"error"`); !strings.Contains(got, want) {
			t.Errorf("%.60q got %s", line, got)
		}
	}
	e.prompt(3, session, "Hello")
	e.await(`"id":3`, "end_turn")
}

func TestAnEditorThatVanishesLeavesNoProcess(t *testing.T) {
	for name, vanish := range map[string]func(*raw){
		"its input ends in half a message": func(e *raw) { fmt.Fprint(e.in, `{"jsonrpc`); e.in.Close() },
		"it stops listening":               func(e *raw) { e.out.Close(); e.request(9, "session/list", "{}") },
		"it ends the agent":                func(e *raw) { _ = e.Cmd.Process.Signal(syscall.SIGTERM) },
		"it kills the agent":               func(e *raw) { _ = e.Cmd.Process.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			e := newRaw(t, "--profile", "write")
			e.prompt(3, e.open(), `steps:[["bash", {"command": "sleep 600 & echo be$((1))gun; while echo more; do sleep 0.01; done"}]]`)
			e.await("be1gun")
			tree := e.Tree()
			if !slices.ContainsFunc(tree, func(p proctree.Process) bool { return p.Args[0] == "sleep" }) {
				t.Fatalf("no command runs: %v", tree)
			}
			vanish(e)
			harness.Eventually(t, "every process to end", func() bool { return !slices.ContainsFunc(tree, proctree.Process.Alive) })
			if r := e.Run("audit", "verify"); r.Code != 0 {
				t.Error(r)
			}
		})
	}
}

func TestASupervisorThatDiesIsStartedAgain(t *testing.T) {
	t.Parallel()
	e := newRaw(t)
	session := e.open()
	e.prompt(3, session, `steps:[["bash", {"command": "true"}]]`)
	e.await("session/request_permission")
	if err := syscall.Kill(e.Tree()[1].PID, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	e.await(`"id":3`, "the supervisor ended unexpectedly")
	e.prompt(4, session, "Hello")
	e.await(`"id":4`, "end_turn")
}

func TestAQuestionFromSSHIsExplainedAndNotAsked(t *testing.T) {
	t.Parallel()
	host := sshtest.Start(t, sshtest.Options{UnknownHostKey: true})
	e := newRaw(t, "--remote", host.Alias+":/srv", "--ssh-config", host.Config)
	e.request(2, "session/new", `{"cwd": "/", "mcpServers": []}`)
	e.await(`"id":2`, "ssh has a question", "authenticity of host")
}
