package sshtest_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"bulkhead/airgap/sshtest"
)

func ssh(r *sshtest.Remote, args ...string) (string, error) {
	out, err := r.SSH(append([]string{"-o", "BatchMode=yes", r.Alias}, args...)...).CombinedOutput()
	return string(out), err
}

func TestHostIsApart(t *testing.T) {
	t.Parallel()
	r := sshtest.Start(t, sshtest.Options{})
	r.Write(t, "/srv/app/file", "there")
	out, err := ssh(r, fmt.Sprintf(`id -un; hostname; cat /srv/app/file; echo; test -e %s || echo unseen
		bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev echo walled; touch made`, r.Config))
	if want := "dev\nairgapped\nthere\nunseen\nwalled\n"; err != nil || out != want {
		t.Errorf("got %q, %v; want %q\n%s", out, err, want, r.Log())
	}
	if _, err := os.Stat(r.Path("made")); err != nil || r.Logins() != 1 {
		t.Errorf("after %d logins: %v", r.Logins(), err)
	}
	if routes := r.RunAs(t, sshtest.Root, "ip route"); strings.Count(routes, "\n") != 1 || strings.Contains(routes, "default") {
		t.Errorf("want only the link's route:\n%s", routes)
	}
	if out, err := r.Command(sshtest.Root, "test ! -w /usr/bin").CombinedOutput(); err != nil {
		t.Errorf("/usr is writable: %v %s", err, out)
	}
}

func TestForwardingIsForbiddenUnlessAllowed(t *testing.T) {
	t.Parallel()
	for _, allowed := range []bool{false, true} {
		r := sshtest.Start(t, sshtest.Options{Forwarding: allowed})
		if out, err := ssh(r, "-o", "ExitOnForwardFailure=yes", "-R", "1080", "true"); (err == nil) != allowed {
			t.Errorf("allowed is %v: %v %s", allowed, err, out)
		}
	}
}

func TestAwkwardHost(t *testing.T) {
	t.Parallel()
	r := sshtest.Start(t, sshtest.Options{Shell: "/usr/bin/tcsh", Banner: "Welcome\n", NoexecHome: true, HomeBytes: 1 << 20, NoBwrap: true})
	if out, err := ssh(r, "echo $shell"); err != nil || out != "Welcome\nWelcome\n/usr/bin/tcsh\n" {
		t.Errorf("got %q, %v", out, err)
	}
	out := r.Run(t, `cp /bin/true .; ./true || echo noexec; head -c 2M /dev/zero >big || echo full; test -e /usr/bin/bwrap || echo none`)
	if out != "noexec\nfull\nnone\n" {
		t.Errorf("got %q", out)
	}
}

func TestPrompts(t *testing.T) {
	t.Parallel()
	r := sshtest.Start(t, sshtest.Options{Passphrase: "open sesame", UnknownHostKey: true, SecondFactor: true})
	askpass := filepath.Join(t.TempDir(), "askpass")
	script := "#!/bin/sh\ncase $1 in *yes/no*) echo yes;; *passphrase*) echo open sesame;; *Password*) echo $ANSWER;; esac\n"
	if err := os.WriteFile(askpass, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, answer := range []string{"wrong", sshtest.Password} {
		cmd := r.SSH("-o", "NumberOfPasswordPrompts=1", r.Alias, "true")
		cmd.Env = []string{"SSH_ASKPASS=" + askpass, "SSH_ASKPASS_REQUIRE=force", "ANSWER=" + answer}
		if out, err := cmd.CombinedOutput(); (err == nil) != (answer == sshtest.Password) {
			t.Errorf("with %q: %v %s\n%s", answer, err, out, r.Log())
		}
	}
}

func TestLink(t *testing.T) {
	t.Parallel()
	r := sshtest.Start(t, sshtest.Options{})
	cmd := r.SSH(r.Alias, "cat")
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	echoes := make(chan string)
	go func() {
		defer close(echoes)
		for lines := bufio.NewScanner(out); lines.Scan(); {
			echoes <- lines.Text()
		}
	}()
	_, _ = io.WriteString(in, "up\n")
	if got := <-echoes; got != "up" || len(r.Processes()) == 0 {
		t.Fatalf("got %q from %v", got, r.Processes())
	}

	r.Drop()
	_, _ = io.WriteString(in, "held\n")
	select {
	case got := <-echoes:
		t.Fatalf("%q crossed a dead link", got)
	case <-time.After(300 * time.Millisecond):
	}
	const delay = 100 * time.Millisecond
	r.SetDelay(delay)
	r.Restore()
	if got := <-echoes; got != "held" {
		t.Fatalf("got %q", got)
	}
	sent := time.Now()
	_, _ = io.WriteString(in, "slow\n")
	if <-echoes; time.Since(sent) < delay {
		t.Error("the echo was not delayed")
	}

	r.Reset()
	if <-echoes; cmd.Wait() == nil {
		t.Error("ssh outlived a reset")
	}
	if out, err := ssh(r, "true"); err != nil {
		t.Errorf("after the reset: %v %s", err, out)
	}
}
