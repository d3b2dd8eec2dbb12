package harness

import "syscall"

func attributes(bool) *syscall.SysProcAttr { return nil }
