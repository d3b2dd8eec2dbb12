//go:build !unix

package group

import "os/exec"

// Own leaves a command as it is: only the program itself is ended.
func Own(*exec.Cmd) {}
