package launch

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
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/capture"
	"bulkhead/sandbox/internal/bounds"
	"bulkhead/sandbox/internal/plan"
)

const (
	// patience bounds a start that ctx does not.
	patience = 30 * time.Second
	// lingering bounds the wait for error output that a stray process holds open.
	lingering = 10 * time.Second
)

// Start runs command, which ends with the worker's program, and returns once
// the worker has confined itself as p says. It fills in p from s.
func Start(ctx context.Context, command []string, s sandbox.Spec, p plan.Plan, options ...Option) (sandbox.Process, error) {
	p.Program, p.Grant = s.Program, s.Grant
	proc := &process{role: p.Role(), done: make(chan struct{}),
		start: (*exec.Cmd).Start, ended: func() {}, release: func() {}, bounds: &bounds.Keeper{}}
	// The environment stays empty, since /proc shows the one that a process began with.
	proc.cmd = &exec.Cmd{Path: command[0], Args: slices.Concat(command, s.Args, []string{proc.role}),
		Env: []string{}, Dir: "/", SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
	for _, option := range options {
		option(proc)
	}
	p.Rlimits = proc.bounds.Rlimits(s.Grant.Limits)
	said := &capture.Head{Next: s.Stderr}
	proc.cmd.Stderr, proc.cmd.WaitDelay = said, lingering
	if err := proc.spawn(); err != nil {
		proc.abandon()
		return nil, err
	}

	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = proc.control.SetDeadline(time.Now()) })
	err := proc.handshake(p)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		proc.abandon()
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		return nil, errors.New(cmp.Or(said.Words(),
			fmt.Sprintf("%s did not report that it was confined: %v", s.Program, cmp.Or(proc.err, err))))
	}
	go func() {
		proc.wait()
		proc.ended()
		close(proc.done)
	}()
	return proc, nil
}

// Probe starts a sandbox with nothing to do. It does not wait for its end.
func Probe(ctx context.Context, command []string, s sandbox.Spec, p plan.Plan, options ...Option) error {
	p.Probe = true
	proc, err := Start(ctx, command, s, p, options...)
	if err != nil {
		return err
	}
	return proc.Stream().Close()
}

func (p *process) spawn() error {
	// What the user's shell left open would otherwise pass into the sandbox.
	inherited, err := os.ReadDir("/proc/self/fd")
	if err != nil {
		return err
	}
	for _, entry := range inherited {
		if fd, _ := strconv.Atoi(entry.Name()); fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
	var stream, control *os.File
	if p.stream, stream, err = SocketPair(false); err != nil {
		return err
	}
	defer stream.Close()
	if p.control, control, err = SocketPair(false); err != nil {
		return err
	}
	defer control.Close()
	// The kernel then says who sent the hello, by its number on this side of any namespace.
	if err := onFD(p.control, func(fd int) error { return unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_PASSCRED, 1) }); err != nil {
		return err
	}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.ExtraFiles = stream, stream, []*os.File{control}
	return p.start(p.cmd)
}

// handshake binds the worker's life to this process, and only then lets it go
// on. If this process dies sooner, the worker reads no plan and exits.
func (p *process) handshake(pl plan.Plan) error {
	_, pid, err := receive(p.control)
	if err != nil {
		return err
	}
	if p.first, err = os.FindProcess(pid); err != nil {
		return err
	}
	if err := p.arm(); err != nil {
		return err
	}
	if err := json.NewEncoder(p.control).Encode(pl); err != nil {
		return err
	}
	// Each process between the first and the worker says hello too. They stay out of
	// the cgroup, where a command could starve them of the threads that they need to end it.
	worker := func() (last int, err error) {
		last = pid
		for n := map[string]int{plan.Init: 1, plan.Keeper: 2}[p.role]; n > 0 && err == nil; n-- {
			_, last, err = receive(p.control)
		}
		return last, err
	}
	if p.release, err = p.bounds.Hold(pid, pl.Grant.Limits, worker); err != nil {
		return err
	}
	said, _, err := receive(p.control)
	if err == nil && said != plan.Ready {
		return fmt.Errorf("it said %q", said)
	}
	return err
}

// receive returns the next byte, and the process that sent it.
func receive(control *os.File) (said byte, pid int, err error) {
	conn, err := control.SyscallConn()
	if err != nil {
		return 0, 0, err
	}
	var n int
	one, oob := make([]byte, 1), make([]byte, unix.CmsgSpace(unix.SizeofUcred))
	if waited := conn.Read(func(fd uintptr) bool {
		n, _, _, _, err = unix.Recvmsg(int(fd), one, oob, 0)
		return !errors.Is(err, unix.EAGAIN)
	}); waited != nil || n < 1 {
		return 0, 0, cmp.Or(waited, err, io.EOF)
	}
	header, data, _, err := unix.ParseOneSocketControlMessage(oob)
	if err != nil {
		return 0, 0, err
	}
	sender, err := unix.ParseUnixCredentials(&unix.SocketControlMessage{Header: header, Data: data})
	if err != nil {
		return 0, 0, err
	}
	return one[0], int(sender.Pid), nil
}

// SocketPair returns this side's end, which has deadlines, and the worker's, which has them if it is relayed.
// Unlike a pipe, a socket cannot be opened again through /proc.
func SocketPair(relayed bool) (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	err = cmp.Or(unix.SetNonblock(fds[0], true), unix.SetNonblock(fds[1], relayed))
	return os.NewFile(uintptr(fds[0]), "worker"), os.NewFile(uintptr(fds[1]), "supervisor"), err
}
