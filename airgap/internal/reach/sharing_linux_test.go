package reach

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bulkhead/airgap/sshtest"
)

// behindJumps gives a host that is reached through others, all of which are one sshd.
func behindJumps(t *testing.T, jumps string, client ...string) (*sshtest.Remote, *Host) {
	// The port is held here too, so that an ssh that did not jump would meet nobody else's server.
	held, err := net.Listen("tcp4", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { held.Close() })
	remote := sshtest.Start(t, sshtest.Options{Forwarding: true, Server: []string{"ListenAddress " + held.Addr().String()}})
	usual, err := os.ReadFile(remote.Config)
	check(t, err)
	h := hostOf(t, remote)
	h.Name, h.SSHConfig = "inner", filepath.Join(t.TempDir(), "config")
	config := fmt.Sprintf("Host inner\nProxyJump %s\nHost inner middle\nPort %d\nHost *\n%s\n%s", jumps, held.Addr().(*net.TCPAddr).Port,
		strings.Join(client, "\n"), strings.TrimPrefix(string(usual), "Host "+remote.Alias))
	check(t, os.WriteFile(h.SSHConfig, []byte(config), 0o600))
	return remote, h
}

func TestJumpHost(t *testing.T) {
	remote, h := behindJumps(t, "outer")
	for range 2 {
		connect(t, h)
	}
	if n := remote.Logins(); n != 4 {
		t.Errorf("two starts through a jump host took %d logins", n)
	}
}

// master starts the user's own master for a host.
func master(t *testing.T, h *Host, name string) *os.Process {
	cmd := exec.Command("ssh", "-F", h.SSHConfig, "-MN", "-o", "ControlPersist=no", name)
	cmd.Env = h.Environ
	check(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill(); _ = cmd.Wait() })
	eventually(t, "the master listens", func() bool {
		return exec.Command("ssh", "-F", h.SSHConfig, "-O", "check", name).Run() == nil
	})
	return cmd.Process
}

func TestWeLeaveNoMaster(t *testing.T) {
	dir := t.TempDir()
	remote := sshtest.Start(t, sshtest.Options{Client: []string{"ControlMaster auto", "ControlPersist 5", "ControlPath " + dir + "/m"}})
	connect(t, hostOf(t, remote))
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Error("the connection became a master")
	}
}

// A stopped master is like one whose link has silently dropped.
func TestAMasterServesOnlyTheFirstConnection(t *testing.T) {
	for _, c := range []struct {
		jumps, shared string
		first, again  int
	}{{"outer", "inner", 0, 2}, {"outer", "outer", 1, 2}, {"outer,dev@middle", "outer", 2, 3}} {
		t.Run(c.jumps+" "+c.shared, func(t *testing.T) {
			dir, err := os.MkdirTemp("", "m")
			check(t, err)
			t.Cleanup(func() { os.RemoveAll(dir) })
			remote, h := behindJumps(t, c.jumps, "ControlPath "+dir+"/%n")
			process := master(t, h, c.shared)
			before := remote.Logins()
			v := connect(t, h)
			if n := remote.Logins() - before; n != c.first {
				t.Errorf("with a master, a start took %d logins", n)
			}
			v.Close()
			eventually(t, "the worker ends", func() bool {
				return !slices.ContainsFunc(remote.Processes(), func(p sshtest.Process) bool { return p.Args[0] == v.worker })
			})
			check(t, process.Signal(syscall.SIGSTOP))
			connect(t, h)
			if n := remote.Logins() - before - c.first; n != c.again {
				t.Errorf("reconnecting took %d logins", n)
			}
		})
	}
}
