//go:build unix

package shell

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox/procs"
)

// command is a program to start, as the leader of a new process group.
type command struct {
	path  string
	argv  []string
	dir   string
	env   []string
	stdio [3]*os.File
	// terminal, if set, is one of stdio, and becomes the controlling terminal of a new session.
	terminal *os.File
	// session asks for a new session even without a terminal.
	session bool
}

// process is a started command.
type process struct {
	pid    int
	done   chan struct{}
	status syscall.WaitStatus
}

// spawn waits for this one child only, so that the rest of the worker can use
// os/exec. The sandbox's first process collects orphans.
func spawn(cmd command) (*process, error) {
	attr := &syscall.ProcAttr{Dir: cmd.dir, Env: cmd.env, Sys: &syscall.SysProcAttr{Setpgid: !cmd.session, Setsid: cmd.session}}
	for fd, file := range cmd.stdio {
		attr.Files = append(attr.Files, file.Fd())
		if file == cmd.terminal {
			attr.Sys = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: fd}
		}
	}
	pid, err := syscall.ForkExec(cmd.path, cmd.argv, attr)
	runtime.KeepAlive(cmd.stdio)
	if err != nil {
		return nil, err
	}
	p := &process{pid: pid, done: make(chan struct{})}
	go p.wait()
	return p, nil
}

func (p *process) wait() {
	defer close(p.done)
	if p.awaitQuietly() {
		return
	}
	for {
		if _, err := syscall.Wait4(p.pid, &p.status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

// signal reaches the whole group. It fails only when the group is gone.
func (p *process) signal(sig syscall.Signal) { _ = syscall.Kill(-p.pid, sig) }

// signalSession also reaches the other groups of a session that p leads, as a
// shell with job control makes them.
func (p *process) signalSession(sig syscall.Signal) {
	p.signal(sig)
	for _, other := range procs.List() {
		session, _ := unix.Getsid(other.PID)
		if group, _ := unix.Getpgid(other.PID); session == p.pid && group != p.pid {
			_ = syscall.Kill(other.PID, sig)
		}
	}
}

func (p *process) killSession() { p.signalSession(syscall.SIGKILL) }

// askToEnd signals the session that p leads.
func (p *process) askToEnd(onTerminal bool) {
	if onTerminal { // an interactive shell ignores SIGTERM
		p.signalSession(syscall.SIGHUP)
	}
	p.signalSession(syscall.SIGTERM)
	p.signalSession(syscall.SIGCONT)
}

// deliver passes on one of the user's signals, such as SIGINT.
func (p *process) deliver(name string) {
	if sig := unix.SignalNum(name); sig != 0 {
		p.signal(sig)
		if sig == syscall.SIGTERM || sig == syscall.SIGHUP {
			p.signal(syscall.SIGCONT) // a stopped command would not see it
		}
	}
}

// killDescendants also finds those that have left the session. It leaves p stopped.
func (p *process) killDescendants() {
	p.signal(syscall.SIGSTOP) // so that it starts no more
	for _, pid := range procs.Descendants(procs.List(), p.pid) {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

// kill ends the group, and its leader even if that has moved to another.
func (p *process) kill() {
	p.signal(syscall.SIGKILL)
	select {
	case <-p.done:
	default:
		_ = syscall.Kill(p.pid, syscall.SIGKILL)
	}
}

// code is the exit status as a shell gives it.
func (p *process) code() int {
	if p.status.Signaled() {
		return 128 + int(p.status.Signal())
	}
	return p.status.ExitStatus()
}

// ending says how the process ended.
func (p *process) ending() string {
	if p.status.Signaled() {
		return fmt.Sprintf("ended by signal %d %s", p.status.Signal(), unix.SignalName(p.status.Signal()))
	}
	return fmt.Sprintf("exit status %d", p.code())
}
