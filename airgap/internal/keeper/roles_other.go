//go:build !linux

package keeper

import "os"

// IfAsked refuses both roles, since a remote host has to run Linux.
func IfAsked() {
	if len(os.Args) > 1 && (os.Args[1] == attachRole || os.Args[1] == keepRole) {
		_ = WriteLine(os.Stdout, Answer{Refused: "the host does not run Linux"})
		os.Exit(1)
	}
}
