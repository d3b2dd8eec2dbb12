package subject

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

func trySystem(a Act) (string, error) {
	switch a.Verb {
	case "call":
		return "", call(a.Object)
	case "trace a child", "attach to a child":
		return "", trace(a.Verb == "trace a child")
	case "capabilities":
		var sets [2]unix.CapUserData
		err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
		return fmt.Sprint(sets[0].Permitted | sets[1].Permitted), err
	}
	return tryUnix(a)
}

// trace starts a child and reads its registers: one that asks to be traced, or one that does not.
func trace(willing bool) error {
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()
	cmd := exec.Command("/bin/sleep", "60")
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: willing}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	if pid := cmd.Process.Pid; !willing && unix.PtraceAttach(pid) != nil {
		return unix.PtraceSeize(pid)
	} else if _, err := unix.Wait4(pid, nil, 0, nil); err != nil {
		return err
	}
	return unix.PtraceGetRegs(cmd.Process.Pid, &unix.PtraceRegs{})
}

// Marked returns the live processes that have mark as one of their arguments.
func Marked(mark string) []int {
	var pids []int
	entries, _ := os.ReadDir("/proc") // none, where there is no /proc
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline"); bytes.Contains(line, []byte("\x00"+mark+"\x00")) {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}

// call makes a system call with arguments that can do nothing. Any complaint
// about them shows that the call reached the kernel.
func call(name string) error {
	const bad = ^uintptr(0)
	args, ok := map[string][4]uintptr{
		"ptrace":             {unix.SYS_PTRACE, unix.PTRACE_PEEKDATA},
		"process_vm_readv":   {unix.SYS_PROCESS_VM_READV},
		"keyctl":             {unix.SYS_KEYCTL, bad},
		"io_uring":           {unix.SYS_IO_URING_ENTER, bad},
		"bpf":                {unix.SYS_BPF, bad},
		"TIOCSTI":            {unix.SYS_IOCTL, bad, unix.TIOCSTI},
		"TIOCSTI, high bits": {unix.SYS_IOCTL, bad, unix.TIOCSTI | bad&^0xffffffff},
		"unshare":            {unix.SYS_UNSHARE, unix.CLONE_NEWUSER | 1},
		"clone":              {unix.SYS_CLONE, unix.CLONE_NEWUSER | unix.CLONE_FS},
		"vsock":              {unix.SYS_SOCKET, unix.AF_VSOCK, bad},
		"execve":             {unix.SYS_EXECVE},
	}[name]
	if !ok {
		return fmt.Errorf("there is no call %q", name)
	}
	if _, _, errno := unix.Syscall(args[0], args[1], args[2], args[3]); errors.Is(errno, unix.EPERM) {
		return errno
	}
	return nil
}

func environment(pid int) (string, error) { return ofProcess(pid, "environ") }
func commandLine(pid int) (string, error) { return ofProcess(pid, "cmdline") }

func ofProcess(pid int, file string) (string, error) {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
	return string(text), err
}
