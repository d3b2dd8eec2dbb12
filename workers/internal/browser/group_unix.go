//go:build unix

package browser

import (
	"os/exec"
	"syscall"
)

// asGroup makes the end of the command's context end its children too.
func asGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
