//go:build unix

package diagnostics

import (
	"os/exec"
	"syscall"
)

// ownGroup ends a checker's compilers along with it.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
