//go:build unix && !linux

package main

import "golang.org/x/sys/unix"

// keepPrivate stops core dumps, since the console's environment holds the key.
func keepPrivate() error { return unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) }
