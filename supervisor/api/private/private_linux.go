// Package private keeps a process that holds keys from being read.
package private

import (
	"errors"

	"golang.org/x/sys/unix"
)

// Keep stops core dumps, tracing and reads of /proc/PID/environ. The
// console and the supervisor call it first, since the key is in both.
func Keep() error {
	return errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}))
}
