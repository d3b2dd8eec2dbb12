//go:build unix

package shell

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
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
}

// process is a started command.
type process struct {
	pid    int
	done   chan struct{}
	status syscall.WaitStatus
}

// children starts processes and collects their status. As the first process of
// a pid namespace the worker also inherits every orphan, and must then collect
// all statuses in one place, which os/exec cannot do.
type children struct {
	mu sync.Mutex
	// awaited is nil until the reaper runs.
	awaited map[int]*process
}

func (c *children) start(cmd command) (*process, error) {
	attr := &syscall.ProcAttr{Dir: cmd.dir, Env: cmd.env, Sys: &syscall.SysProcAttr{Setpgid: true}}
	for fd, file := range cmd.stdio {
		attr.Files = append(attr.Files, file.Fd())
		if file == cmd.terminal {
			attr.Sys = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: fd}
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.awaited == nil && os.Getpid() == 1 {
		c.awaited = map[int]*process{}
		exits := make(chan os.Signal, 1)
		signal.Notify(exits, syscall.SIGCHLD)
		go c.reap(exits)
	}
	pid, err := syscall.ForkExec(cmd.path, cmd.argv, attr)
	runtime.KeepAlive(cmd.stdio)
	if err != nil {
		return nil, err
	}
	p := &process{pid: pid, done: make(chan struct{})}
	if c.awaited != nil {
		c.awaited[pid] = p
	} else {
		go p.wait()
	}
	return p, nil
}

func (c *children) reap(exits <-chan os.Signal) {
	for range exits {
		c.mu.Lock()
		for {
			var status syscall.WaitStatus
			pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
			if pid <= 0 {
				break
			}
			if p := c.awaited[pid]; p != nil {
				delete(c.awaited, pid)
				p.status = status
				close(p.done)
			}
		}
		c.mu.Unlock()
	}
}

func (p *process) wait() {
	defer close(p.done)
	for {
		if _, err := syscall.Wait4(p.pid, &p.status, 0, nil); !errors.Is(err, syscall.EINTR) {
			return
		}
	}
}

// signal reaches the whole group. It fails only when the group is gone.
func (p *process) signal(sig syscall.Signal) { _ = syscall.Kill(-p.pid, sig) }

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
