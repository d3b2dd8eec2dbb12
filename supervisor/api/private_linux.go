package api

import (
	"errors"

	"golang.org/x/sys/unix"
)

// KeepPrivate stops core dumps, tracing and reads of /proc/PID/environ. The
// console and the supervisor call it first, since the key is in both.
func KeepPrivate() error {
	return errors.Join(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), unix.Setrlimit(unix.RLIMIT_CORE, &unix.Rlimit{}))
}
