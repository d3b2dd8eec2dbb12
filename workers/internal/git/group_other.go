//go:build !unix

package git

import "os/exec"

func ownGroup(*exec.Cmd) {}
