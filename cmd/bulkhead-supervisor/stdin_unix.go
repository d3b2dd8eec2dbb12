//go:build unix

package main

import (
	"os"
	"syscall"
)

// requests is standard input. Left blocking, a read would hold the one thread that runs Go code.
func requests() *os.File {
	_ = syscall.SetNonblock(syscall.Stdin, true) // blocking is only slower
	return os.NewFile(uintptr(syscall.Stdin), "console")
}
