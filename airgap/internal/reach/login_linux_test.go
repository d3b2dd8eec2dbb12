package reach

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"bulkhead/airgap/sshtest"
)

func asking(program string) []string {
	return []string{"SSH_ASKPASS=" + program, "SSH_ASKPASS_REQUIRE=force"}
}

func TestPrompts(t *testing.T) {
	for name, c := range map[string]struct {
		options         sshtest.Options
		answer, refusal string
	}{
		"passphrase":    {sshtest.Options{Passphrase: "made-up"}, "made-up", "the login was refused"},
		"second factor": {sshtest.Options{SecondFactor: true}, sshtest.Password, "the login was refused"},
		"unknown host":  {sshtest.Options{UnknownHostKey: true}, "yes", "host key was not accepted"},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Client = []string{"LogLevel QUIET"}
			remote := sshtest.Start(t, c.options)
			fails(t, hostOf(t, remote), false, c.refusal)
			fails(t, hostOf(t, remote, asking(script(t, "cancel", "exit 1"))...), false, c.refusal)
			connect(t, hostOf(t, remote, asking(script(t, "answer", "echo "+c.answer))...))
		})
	}
}

func TestChangedHostKey(t *testing.T) {
	remote := sshtest.Start(t, sshtest.Options{})
	h := hostOf(t, remote, asking(script(t, "answer", "echo yes"))...)
	connect(t, h)
	other, err := os.ReadFile(remote.Key + ".pub")
	check(t, err)
	check(t, os.WriteFile(remote.KnownHosts, append([]byte(remote.Alias+" "), other...), 0o600))
	fails(t, h, false, "host key has changed", "ssh-keygen -R")
}

func TestAccountsThatRunNoCommand(t *testing.T) {
	for name, c := range map[string]struct {
		options sshtest.Options
		said    string
	}{
		"nologin":    {sshtest.Options{Shell: "/usr/sbin/nologin"}, "not available"},
		"false":      {sshtest.Options{Shell: "/bin/false"}, "status 1"},
		"restricted": {sshtest.Options{Shell: "/bin/rbash"}, "exec: restricted"},
		"forced":     {sshtest.Options{Server: []string{`ForceCommand printf 'only \033[2Jbackups\n'`}}, "only ?[2Jbackups"},
		"sftp":       {sshtest.Options{Server: []string{"ForceCommand internal-sftp"}}, "sftp"},
	} {
		t.Run(name, func(t *testing.T) {
			fails(t, hostOf(t, sshtest.Start(t, c.options)), false, "did not run Bulkhead's command", c.said)
		})
	}
}

func TestEndlessBanner(t *testing.T) {
	remote := sshtest.Start(t, sshtest.Options{})
	remote.Write(t, ".bashrc", "head -c 5000000 /dev/zero >&2")
	connect(t, hostOf(t, remote))
	remote.Write(t, ".bashrc", "cat /dev/zero")
	fails(t, hostOf(t, remote), false, "more than 1 MiB")
}

func TestSilenceEndsALogin(t *testing.T) {
	remote := sshtest.Start(t, sshtest.Options{})
	h := hostOf(t, remote)
	h.patience = 300 * time.Millisecond
	remote.Drop()
	fails(t, h, true, "did not answer in time")

	h.patience = 0
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := h.Connect(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a cancelled login gave %v", err)
	}
	remote.Restore()
	connect(t, h)
}

func TestAPromptMayWait(t *testing.T) {
	t.Parallel()
	remote := sshtest.Start(t, sshtest.Options{Passphrase: "made-up"})
	connect(t, hostOf(t, remote, asking(script(t, "answer", "echo made-up"))...))
	h := hostOf(t, remote, asking(script(t, "a-slow-user's (own) prompt", "sleep 13; echo made-up"))...)
	h.patience = 3 * time.Second
	connect(t, h)
}

func TestHowSSHEnded(t *testing.T) {
	remote := sshtest.Start(t, sshtest.Options{})
	h := hostOf(t, remote)
	ctx, cancel := context.WithCancel(t.Context())
	conn, err := h.Connect(ctx)
	check(t, err)
	cancel()
	if _, ended := conn.status(); ended {
		t.Error("the context ended a connection that was made")
	}
	conn.Close()
	check(t, conn.Err())

	v := connect(t, h)
	remote.Reset()
	<-v.ended
	if failure, ok := errors.AsType[*Failure](v.Err()); !ok || !failure.Passing || !strings.Contains(failure.text, "was lost") {
		t.Errorf("a broken connection gave %#v", v.Err())
	}
}

// The child is this test again, which hangs at a prompt until it is killed.
func TestSSHEndsWithItsParent(t *testing.T) {
	if config := os.Getenv("REACH_CONFIG"); config != "" {
		_, err := (&Host{Name: os.Getenv("REACH_HOST"), SSHConfig: config, Environ: os.Environ()}).Connect(t.Context())
		t.Fatal(err)
	}
	remote := sshtest.Start(t, sshtest.Options{Passphrase: "made-up"})
	dir := t.TempDir()
	note := filepath.Join(dir, "pid")
	child := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
	child.Env = append(asking(script(t, "hang", "echo $PPID >"+note+"; sleep 600")), "PATH=/usr/bin:/bin", "TMPDIR="+dir, "REACH_CONFIG="+remote.Config, "REACH_HOST="+remote.Alias)
	check(t, child.Start())
	t.Cleanup(func() { _ = child.Process.Kill(); _ = child.Wait() })
	var group int
	eventually(t, "ssh asks", func() bool {
		text, _ := os.ReadFile(note)
		group, _ = strconv.Atoi(strings.TrimSpace(string(text)))
		return group != 0 && slices.Contains(groupNames(group), "ssh")
	})
	check(t, child.Process.Kill())
	eventually(t, "ssh and its prompt end", func() bool { return groupNames(group) == nil })
}
