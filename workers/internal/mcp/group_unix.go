//go:build unix

package mcp

import (
	"os/exec"
	"syscall"
)

// ownGroup ends a server along with whatever launched it, such as npx.
func ownGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
