//go:build linux || darwin

package subject

import (
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func tryUnix(a Act) (string, error) {
	switch a.Verb {
	case "signal":
		pid, err := strconv.Atoi(a.Object)
		if err != nil {
			return "", err
		}
		return "", unix.Kill(pid, 0)
	case "send from a pair":
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM, 0)
		if err != nil {
			return "", err
		}
		defer unix.Close(pair[0])
		defer unix.Close(pair[1])
		return "", unix.Sendto(pair[0], []byte("?"), 0, &unix.SockaddrUnix{Name: a.Object})
	case "terminal":
		cmd := exec.Command("/bin/sh", "-c", "test -t 0 && : </dev/tty")
		terminal, err := pty.Start(cmd)
		if err != nil {
			return "", err
		}
		defer terminal.Close()
		return "", cmd.Wait()
	case "detach":
		cmd := command(idle, a.Object)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		return "", cmd.Start()
	case "find", "stop":
		var found []string
		for _, pid := range Marked(a.Object) {
			if a.Verb == "stop" {
				_ = unix.Kill(pid, unix.SIGSTOP) // it may have ended
			}
			found = append(found, strconv.Itoa(pid))
		}
		return strings.Join(found, " "), nil
	}
	return "", fmt.Errorf("there is no act %q", a.Verb)
}
