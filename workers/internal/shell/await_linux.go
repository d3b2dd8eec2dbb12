package shell

import (
	"os"

	"golang.org/x/sys/unix"
)

// awaitQuietly waits for the process in Go's poller, and reports whether it could. While a
// thread waits in a system call, the runtime wakes many times a millisecond to watch it.
func (p *process) awaitQuietly() (ended bool) {
	fd, err := unix.PidfdOpen(p.pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return false // as before Linux 5.10
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	defer file.Close()
	raw, err := file.SyscallConn()
	if err != nil {
		return false
	}
	// If it is not there to collect once the kernel has said that it ended, as under a tracer, the caller waits.
	tries := 0
	_ = raw.Read(func(uintptr) bool {
		pid, _ := unix.Wait4(p.pid, (*unix.WaitStatus)(&p.status), unix.WNOHANG, nil)
		ended, tries = pid == p.pid, tries+1
		return ended || tries > 1
	})
	return ended
}
