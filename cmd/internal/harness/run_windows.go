package harness

import "syscall"

// freeze ends a process: Windows has no signal that stops one.
const freeze = syscall.SIGKILL

func attributes(bool) *syscall.SysProcAttr { return nil }
