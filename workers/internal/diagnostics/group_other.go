//go:build !unix

package diagnostics

import "os/exec"

func ownGroup(*exec.Cmd) {}
