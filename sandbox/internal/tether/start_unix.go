//go:build unix

package tether

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/capture"
)

const (
	// patience bounds a start that ctx does not.
	patience = 30 * time.Second
	// lingering bounds the wait for a reaper that does not answer, and for error output that a stray process holds open.
	lingering = 5 * time.Second
	// proxyFD is the listener of a worker's proxy, if it has one.
	proxyFD = 4
	// The roles, as ps shows them.
	workerRole, reaperRole = "--worker", "--sweeper"
)

// Options says how a worker is started.
type Options struct {
	// Walls is a command that confines itself and then becomes the program that follows it. It is empty for none.
	Walls []string
	// Ports are held until the worker has ended, and closed whether or not it starts. The first is its proxy's listener.
	Ports []*os.File
	// Probe has the program exit as soon as it has started.
	Probe bool
}

// orders go by the socket, since the arguments and first environment of a process can be read by others.
type orders struct {
	Env                  []string
	Dir                  string
	Walled, Proxy, Probe bool
}

// Start returns once the program is running inside its walls.
func Start(ctx context.Context, s sandbox.Spec, how Options) (sandbox.Process, error) {
	p := &process{reaps: s.Grant.Exec, ports: how.Ports, done: make(chan struct{})}
	role := workerRole
	if p.reaps {
		role = reaperRole
	}
	words, said := slices.Concat(how.Walls, []string{s.Program}, s.Args, []string{role}), &capture.Head{Next: s.Stderr}
	p.cmd = &exec.Cmd{Path: words[0], Args: words, Env: []string{}, Dir: "/", Stderr: said, WaitDelay: lingering, SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	if err := p.spawn(); err != nil {
		p.stream.Close()
		p.release()
		return nil, err
	}
	go p.wait()

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = p.control.SetDeadline(time.Now()) })
	err := json.NewEncoder(p.control).Encode(orders{s.Grant.Env, s.Grant.Dir, len(how.Walls) > 0, len(how.Ports) > 0, how.Probe})
	if err == nil {
		_, err = p.control.Read(make([]byte, 1))
	}
	if stop() && err == nil {
		go func() {
			<-p.done
			p.release()
		}()
		return p, nil
	}
	p.Kill()
	p.stream.Close()
	ended := p.Wait()
	if p.release(); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, errors.New(cmp.Or(said.Words(), fmt.Sprintf("%s did not report that it had started: %v", s.Program, cmp.Or(ended, err))))
}

type process struct {
	cmd             *exec.Cmd
	reaps           bool
	ports           []*os.File
	stream, control *os.File
	killing         sync.Once
	done            chan struct{}
	err             error
}

func (p *process) spawn() (err error) {
	// What the user's shell left open would otherwise pass into the sandbox.
	inherited, err := os.Open("/dev/fd")
	if err != nil {
		return err
	}
	names, err := inherited.Readdirnames(0)
	if inherited.Close(); err != nil {
		return err
	}
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
	var stream, control *os.File
	if p.stream, stream, err = socketPair(); err != nil {
		return err
	}
	defer stream.Close()
	if p.control, control, err = socketPair(); err != nil {
		return err
	}
	defer control.Close()
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.ExtraFiles = stream, stream, append([]*os.File{control}, p.ports[:min(len(p.ports), 1)]...)
	return p.cmd.Start()
}

func (p *process) Stream() io.ReadWriteCloser { return p.stream }

func (p *process) Kill() {
	p.killing.Do(func() {
		if p.control.Close(); !p.reaps {
			_ = p.cmd.Process.Kill()
			return
		}
		// A reaper sees the socket close, and has to live until it has swept. A command may keep stopping it.
		go func() {
			for deadline := time.Now().Add(lingering); time.Now().Before(deadline); {
				_ = p.cmd.Process.Signal(unix.SIGCONT)
				select {
				case <-p.done:
					return
				case <-time.After(20 * time.Millisecond):
				}
			}
			sweep(func() []int { return family(p.cmd.Process.Pid) })
			_ = p.cmd.Process.Kill()
		}()
	})
}

func (p *process) Wait() error {
	<-p.done
	return p.err
}

func (p *process) wait() {
	p.err = p.cmd.Wait()
	// A reaper that was killed has left its session, whose number nothing else can have while one of them lives.
	if state := p.cmd.ProcessState; p.reaps && state != nil && !state.Exited() {
		sweep(func() []int { return family(p.cmd.Process.Pid) })
	}
	close(p.done)
}

func (p *process) release() {
	for _, file := range append(p.ports, p.control) {
		file.Close()
	}
}

// socketPair returns this side's end, which has deadlines, and the worker's.
func socketPair() (ours, theirs *os.File, err error) {
	// macOS cannot make a socket that is already closed on exec.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	for _, fd := range fds {
		unix.CloseOnExec(fd)
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, 256<<10) // its own 8 KiB are only slower
	}
	err = unix.SetNonblock(fds[0], true)
	return os.NewFile(uintptr(fds[0]), "worker"), os.NewFile(uintptr(fds[1]), "supervisor"), err
}
