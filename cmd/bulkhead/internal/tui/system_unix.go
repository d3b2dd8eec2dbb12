//go:build unix

package tui

import (
	"cmp"
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/muesli/cancelreader"
	"golang.org/x/sys/unix"

	"bulkhead/cmd/bulkhead/internal/tty"
)

func hangUp(process *os.Process) error { return process.Signal(syscall.SIGHUP) }

// redrawSignals come when the terminal may have changed under the live area.
func redrawSignals() []os.Signal { return []os.Signal{syscall.SIGWINCH, syscall.SIGCONT} }

// stopJob returns when the shell continues this job, or soon if there is no job control.
func stopJob() {
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	_ = syscall.Kill(0, syscall.SIGTSTP) // a process may always signal its own group
	select {
	case <-continued:
	case <-time.After(300 * time.Millisecond):
	}
}

func shellCommand(ctx context.Context, command string) *exec.Cmd {
	return exec.CommandContext(ctx, cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "-c", command)
}

// runOutside runs the user's command with no sandbox. It gets a terminal that is
// joined to the real one, so that it can be interactive and its output kept too.
func runOutside(cmd *exec.Cmd, in, out *os.File, keep io.Writer) (status int, err error) {
	cmd.WaitDelay = 2 * time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGHUP) }
	size, _ := pty.GetsizeFull(out) // with none, the command assumes one
	keys, err := cancelreader.NewReader(in)
	if err != nil {
		return 0, err
	}
	defer keys.Close()
	restore, err := tty.Raw(in, false)
	if err != nil {
		return 0, err
	}
	defer restore()
	opened, err := pty.StartWithSize(cmd, size)
	if err != nil {
		return 0, err
	}
	inner := interruptible(opened)
	defer inner.Close()

	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	defer signal.Stop(resized)
	typed, shown, ended := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	go func() { defer close(typed); _, _ = io.Copy(inner, keys) }()
	go func() { defer close(shown); _, _ = io.Copy(io.MultiWriter(out, keep), inner) }()
	go func() { ended <- cmd.Wait() }()
	for running := true; running; {
		select {
		case <-resized:
			copySize(out, inner)
		case err = <-ended:
			running = false
		}
	}
	// A process left in the background may hold the terminal open for ever.
	_ = inner.SetDeadline(time.Now().Add(time.Second))
	if keys.Cancel() {
		<-typed
	}
	<-shown
	if cmd.ProcessState == nil {
		return 0, err
	}
	if wait, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && wait.Signaled() {
		return 128 + int(wait.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

// interruptible replaces a file with one that honours deadlines.
func interruptible(file *os.File) *os.File {
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return file
	}
	defer file.Close()
	_ = unix.SetNonblock(fd, true) // fails only for a bad descriptor
	return os.NewFile(uintptr(fd), file.Name())
}

func copySize(from, to *os.File) {
	size, err := unix.IoctlGetWinsize(int(from.Fd()), unix.TIOCGWINSZ)
	if conn, _ := to.SyscallConn(); err == nil && conn != nil {
		_ = conn.Control(func(fd uintptr) { _ = unix.IoctlSetWinsize(int(fd), unix.TIOCSWINSZ, size) })
	}
}
