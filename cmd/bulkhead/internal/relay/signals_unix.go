//go:build unix

package relay

import (
	"os"
	"syscall"
)

// forwarded names the signals that are meant for the command.
func forwarded() map[os.Signal]string {
	return map[os.Signal]string{
		syscall.SIGINT: "SIGINT", syscall.SIGTERM: "SIGTERM", syscall.SIGHUP: "SIGHUP", syscall.SIGQUIT: "SIGQUIT",
		syscall.SIGUSR1: "SIGUSR1", syscall.SIGUSR2: "SIGUSR2", syscall.SIGWINCH: "SIGWINCH",
	}
}
