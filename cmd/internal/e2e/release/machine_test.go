//go:build dist && linux

package release

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

const systemPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// machine is this one, in a mount namespace where changes to the system's folders go to a temporary one.
type machine struct {
	t       *testing.T
	pid     string
	changes string
}

func newMachine(t *testing.T) *machine {
	if os.Geteuid() != 0 {
		harness.Missing(t, "the tests are not run as root")
	}
	m := &machine{t: t, changes: t.TempDir()}
	// With /sys/kernel/security covered, no profile can reach this machine's kernel.
	holder := exec.Command("unshare", "--mount", "--propagation", "private", "sh", "-ec", `
		for dir in usr etc var; do
			mkdir -m 755 "$0/$dir" "$0/work-$dir"
			mount -t overlay -o "lowerdir=/$dir,upperdir=$0/$dir,workdir=$0/work-$dir" overlay "/$dir"
		done
		mount -t tmpfs tmpfs /run
		if [ -d /sys/kernel/security ]; then mount -t tmpfs tmpfs /sys/kernel/security; fi
		rm -f /etc/dpkg/dpkg.cfg.d/* /var/lib/man-db/auto-update /var/lib/dpkg/lock*
		echo ready; exec cat`, m.changes)
	holder.Stderr = os.Stderr
	in, err := holder.StdinPipe()
	must(t, err)
	out, err := holder.StdoutPipe()
	must(t, err)
	must(t, holder.Start())
	t.Cleanup(func() { _, _ = in.Close(), holder.Wait() })
	_, err = bufio.NewReader(out).ReadString('\n')
	must(t, err)
	m.pid = fmt.Sprint(holder.Process.Pid)
	return m
}

// enter makes a command run there.
func (m *machine) enter(cmd *exec.Cmd, options ...string) *exec.Cmd {
	cmd.Args = append(append([]string{"nsenter", "--mount", "--target", m.pid}, options...), cmd.Args...)
	cmd.Path, cmd.Err = harness.Need(m.t, "nsenter"), nil
	return cmd
}

// script is run there by root.
func (m *machine) script(script string, args ...string) *exec.Cmd {
	cmd := m.enter(shell(script, args...))
	cmd.Env = []string{systemPath, "HOME=" + m.changes, "DEBIAN_FRONTEND=noninteractive"}
	return cmd
}

func (m *machine) do(script string, args ...string) string {
	m.t.Helper()
	return output(m.t, m.script(script, args...))
}

// user is an ordinary one there, with only the system's PATH.
func (m *machine) user() (*harness.User, runner) {
	u := harness.Ordinary(m.t)
	u.Env = append(u.Env, systemPath)
	return u, func(program string, args ...string) *exec.Cmd {
		cmd := u.Program("env", append([]string{"-C", u.Workspace, program}, args...)...)
		id := fmt.Sprint(cmd.SysProcAttr.Credential.Uid)
		cmd.SysProcAttr.Credential = nil // only root can enter
		return m.enter(cmd, "--setuid", id, "--setgid", id)
	}
}

// nothingIsLeft fails for any file or folder of Bulkhead's that was added to the system.
func (m *machine) nothingIsLeft() {
	m.t.Helper()
	must(m.t, filepath.WalkDir(m.changes, func(path string, entry os.DirEntry, err error) error {
		if err == nil && strings.Contains(entry.Name(), "bulkhead") {
			m.t.Errorf("%s is left", strings.TrimPrefix(path, m.changes))
		}
		return err
	}))
}
