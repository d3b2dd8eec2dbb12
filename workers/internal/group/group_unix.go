//go:build unix

package group

import (
	"os/exec"
	"syscall"
)

// Own gives a command a process group, which its Cancel kills.
func Own(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
