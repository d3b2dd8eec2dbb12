//go:build unix

package client

import (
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
