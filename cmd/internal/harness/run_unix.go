//go:build unix

package harness

import (
	"os"
	"syscall"
)

// freeze stops a process without letting it act.
const freeze = syscall.SIGSTOP

// attributes start a new session, so that nothing asks on the tester's own terminal.
func attributes(switched bool) *syscall.SysProcAttr {
	a := &syscall.SysProcAttr{Setsid: true}
	if switched {
		a.Credential = &syscall.Credential{Uid: unusedID, Gid: unusedID}
	}
	return a
}

func removeAll(root string) error { return os.RemoveAll(root) }
