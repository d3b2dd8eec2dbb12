//go:build unix && !linux

// Package private keeps a process that holds keys from being read.
package private

import "golang.org/x/sys/unix"

// Keep stops core dumps. The console and the supervisor call it first,
// since the key is in both.
func Keep() error { return unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) }
