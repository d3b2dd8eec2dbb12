//go:build unix && !linux

package api

import "golang.org/x/sys/unix"

// KeepPrivate stops core dumps. The console and the supervisor call it first,
// since the key is in both.
func KeepPrivate() error { return unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}) }
