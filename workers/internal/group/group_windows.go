package group

import (
	"os/exec"

	"bulkhead/sandbox/winproc"
)

// Own has a command's Cancel kill its descendants too.
func Own(cmd *exec.Cmd) {
	cmd.Cancel = func() error { return winproc.KillTree(cmd.Process.Pid) }
}
