package debug

import (
	"os/exec"

	"bulkhead/sandbox/winproc"
)

func startGroup(cmd *exec.Cmd) error { return cmd.Start() }

func killGroup(pid int) { _ = winproc.KillTree(pid) } // it may have ended
