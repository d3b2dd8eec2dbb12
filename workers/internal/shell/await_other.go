//go:build unix && !linux

package shell

// awaitQuietly reports that this system has no such way to wait.
func (*process) awaitQuietly() bool { return false }
