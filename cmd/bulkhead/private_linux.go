package main

import "golang.org/x/sys/unix"

// keepPrivate stops core dumps, tracing and reads of /proc/PID/environ, since
// the console's environment holds the key.
func keepPrivate() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }
