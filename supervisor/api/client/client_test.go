//go:build unix

package client

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"bulkhead/supervisor/api"
)

func fake(t *testing.T, script string) *Client {
	t.Helper()
	c, err := start(exec.Command("sh", "-c", script), api.Hello{Build: "b1"}, os.Stderr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c
}

func TestClientSaysHelloFromAnotherGroupAndCloseWaits(t *testing.T) {
	cleaned := filepath.Join(t.TempDir(), "cleaned")
	c := fake(t, `read hello; case $hello in *'"build":"b1"'*) echo '{"type":"text","text":"hi"}';; *) exit;; esac; cat >/dev/null; : >`+cleaned)
	if event := <-c.Events(); event.Text != "hi" {
		t.Fatalf("%+v", event)
	}
	if group, err := syscall.Getpgid(c.process.Pid); err != nil || group != c.process.Pid {
		t.Errorf("group %d, %v", group, err)
	}
	c.Close()
	if _, err := os.Stat(cleaned); err != nil {
		t.Error(err)
	}
}

func TestWarningsWhileClosingAreHeardThoughAnotherReadsTheEvents(t *testing.T) {
	c := fake(t, `cat >/dev/null; for i in $(seq 50); do echo '{"type":"warning","text":"late"}'; done`)
	heard := 0
	c.Unheard = func(string) { heard++ }
	go func() {
		for range c.Events() {
		}
	}()
	if c.Close(); heard != 50 {
		t.Errorf("%d of 50 were heard", heard)
	}
}

func TestClientSaysHowTheSupervisorEnded(t *testing.T) {
	for script, want := range map[string]string{
		`printf '{"type":'; kill -KILL $$`: "ended unexpectedly (signal: killed)",
		`exit 2`:                           "exit status 2",
		`echo garbage; exec sleep 900`:     "unreadable",
	} {
		c := fake(t, script)
		for event := range c.Events() {
			t.Errorf("unexpected %+v", event)
		}
		c.Send(api.Request{Interrupt: true})
		if !strings.Contains(c.Err().Error(), want) {
			t.Errorf("%s: %v", script, c.Err())
		}
	}
}

func TestNoSurfaceGetsTheValuesOfAGrantsVariables(t *testing.T) {
	const grant = `{"env":["PASSED=private","LANG=C"]}`
	c := fake(t, `echo '{"type":"approval","approval":{"grant":`+grant+`}}'; echo '{"type":"status","status":{"workers":[{"grant":`+grant+`}]}}'
		echo '{"type":"explanation","plan":{"Tool":"bash","Passed":["PASSED"],"Grant":`+grant+`}}'; cat >/dev/null`)
	approval, status, explanation := <-c.Events(), <-c.Events(), <-c.Events()
	got := fmt.Sprint(approval.Approval.Grant.Env, status.Status.Workers[0].Grant.Env, explanation.Explanation.Grant.Env)
	if got != "[PASSED LANG] [PASSED LANG] [PASSED LANG=C]" {
		t.Error(got)
	}
}

func TestRequestsKeepTheirOrderBehindAPromptThatWaitsForTheSession(t *testing.T) {
	c := fake(t, `read hello; read open; echo '{"type":"session","session":{"id":"s"}}'
		while read line; do case $line in *prompt*) word=prompt;; *interrupt*) word=interrupt;; *) word=mode;; esac; echo "{\"type\":\"text\",\"text\":\"$word\"}"; done`)
	for _, request := range []api.Request{{Open: &api.Open{}}, {Prompt: new("go")}, {Mode: "plan"}, {Interrupt: true}} {
		c.Send(request)
	}
	var got []string
	for range 4 {
		got = append(got, (<-c.Events()).Text)
	}
	if strings.Join(got, " ") != " prompt mode interrupt" {
		t.Errorf("%q", got)
	}
}
