//go:build !unix

package browser

import (
	"errors"
	"os/exec"
)

// asGroup fails the command, since a program here inherits no numbered pipe.
func asGroup(cmd *exec.Cmd) { cmd.Err = errors.New("the browser does not run on this system") }
