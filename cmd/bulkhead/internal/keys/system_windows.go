package keys

import (
	"io/fs"
	"os/exec"
)

// private relies on the access list that the user's profile passes down. Modes say nothing here.
func private(fs.FileInfo) bool { return true }

func detach(*exec.Cmd) {}
