//go:build kube

package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/sandbox/kube/kubetest"
)

// member is an ordinary user with a repository, and with the shipped role in the cluster.
type member struct {
	*harness.User
	t *testing.T
}

func newMember(t *testing.T, env ...string) member {
	t.Helper()
	m := member{harness.Ordinary(t), t}
	m.Write(filepath.Join(m.Home, ".kube", "config"), m.Read(kubetest.File(t, "user.conf")))
	m.Write(filepath.Join(m.Home, ".gitconfig"), "[user]\nname = Ada\nemail = ada@example.test\n")
	m.Env = slices.Concat(m.Env, []string{"BULKHEAD_SANDBOX=kube", "BULKHEAD_IMAGE=" + kubetest.Image(t)}, env)
	m.sh("git init -q -b main; echo one >notes.txt; git add -A; git commit -qm Begin")
	return m
}

func (m member) sh(script string) string {
	m.t.Helper()
	return strings.TrimSpace(wantExit(m.t, m.Launch(m.Program("/bin/sh", "-ec", script)).Wait(), 0).Stdout)
}

func (m member) want(script, want string) {
	m.t.Helper()
	if got := m.sh(script); got != want {
		m.t.Errorf("%s: want %q, got %q", script, want, got)
	}
}

func (m member) task(model *scripted.Server, more ...string) *harness.Running {
	return m.Start(runArgs(model, slices.Concat([]string{"--profile", "write"}, more, []string{"go"})...)...)
}

// awaitCluster is harness.Eventually for a question that is dear to ask, about something that can be slow.
func awaitCluster(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(6 * time.Minute); !done(); time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// session is the id of the member's one session, once that has begun.
func (m member) session() string {
	m.t.Helper()
	awaitCluster(m.t, "a session", func() bool { return len(m.Ledgers()) > 0 })
	return filepath.Base(filepath.Dir(m.Ledgers()[0]))
}

func (m member) pod() string { return "bulkhead-" + m.session() }

func (m member) branch() string { return "bulkhead/" + m.session() }

// phase is the pod's, or empty once that is gone.
func (m member) phase() string {
	return kubetest.Kubectl(m.t, "", "get", "pod", m.pod(), "--ignore-not-found", "-o", "jsonpath={.status.phase}")
}

func (m member) awaitPhase(want string) {
	m.t.Helper()
	awaitCluster(m.t, "the pod's phase "+want, func() bool { return m.phase() == want })
}

func (m member) awaitHang() {
	m.t.Helper()
	awaitCluster(m.t, "the command", func() bool {
		_, err := kubetest.Try(m.t, "", "exec", m.pod(), "-c", "shell", "--", "test", "-e", "/tmp/begun")
		return err == nil
	})
}
