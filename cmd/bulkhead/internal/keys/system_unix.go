//go:build unix

package keys

import (
	"io/fs"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func private(info fs.FileInfo) bool { return info.Mode().Perm()&0o077 == 0 }

// detach takes the terminal from a command, so that it cannot wait there, and has its children end with it.
func detach(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return unix.Kill(-cmd.Process.Pid, unix.SIGKILL) }
}
