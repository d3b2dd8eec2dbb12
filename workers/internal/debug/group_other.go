//go:build !unix

package debug

import (
	"os"
	"os/exec"
)

func startGroup(cmd *exec.Cmd) error { return cmd.Start() }

// killGroup ends only the process itself.
func killGroup(pid int) {
	if process, err := os.FindProcess(pid); err == nil {
		_ = process.Kill()
	}
}
