package subject

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

func trySystem(a Act) (string, error) {
	switch a.Verb {
	case "call":
		return "", call(a.Object)
	case "trace a child", "attach to a child":
		return "", trace(a.Verb == "trace a child")
	case "signal":
		pid, err := strconv.Atoi(a.Object)
		if err != nil {
			return "", err
		}
		return "", unix.Kill(pid, 0)
	case "capabilities":
		var sets [2]unix.CapUserData
		err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
		return fmt.Sprint(sets[0].Permitted | sets[1].Permitted), err
	case "send from a pair":
		pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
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
		cmd := exec.Command("/proc/self/exe", idle, a.Object)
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
