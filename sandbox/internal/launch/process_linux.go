package launch

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"sync"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox/internal/bounds"
	"bulkhead/sandbox/internal/plan"
)

type process struct {
	cmd    *exec.Cmd
	role   string
	start  func(*exec.Cmd) error
	bounds *bounds.Keeper
	// first is the first of our processes: cmd's own, or process 1 inside bwrap.
	// handling keeps its release apart from a kill.
	first           *os.Process
	handling        sync.Mutex
	stream, control *os.File
	tripwire        [2]*os.File
	ended, release  func()
	done            chan struct{}
	err             error
}

func (p *process) Stream() io.ReadWriteCloser { return p.stream }

func (p *process) Kill() {
	// A keeper sees the socket close, and has to live until it has swept.
	p.control.Close()
	if p.role != plan.Keeper {
		p.handling.Lock()
		_ = p.first.Kill()
		p.handling.Unlock()
	}
	// Whatever waits for the worker may be stopped. A keeper wakes its reaper.
	_ = p.cmd.Process.Signal(unix.SIGCONT)
}

func (p *process) Wait() error {
	<-p.done
	return p.err
}

func (p *process) wait() {
	p.err = p.cmd.Wait()
	for _, file := range []*os.File{p.control, p.tripwire[0], p.tripwire[1]} {
		file.Close()
	}
	p.release()
	// Its descriptor would otherwise stay open until the next garbage collection.
	if p.first != nil {
		p.handling.Lock()
		defer p.handling.Unlock()
		_ = p.first.Release()
	}
}

// abandon ends a start that failed. No worker has run, so nothing has left
// cmd's process group but a process that exits when the socket closes.
func (p *process) abandon() {
	p.stream.Close()
	p.control.Close()
	if p.cmd.Process != nil {
		if p.first != nil {
			p.Kill()
		} else {
			_ = unix.Kill(-p.cmd.Process.Pid, unix.SIGKILL)
		}
		p.wait()
	}
}

// arm has the kernel signal cmd when this process dies, however it dies: both
// ends of a pipe ask for the signal, so the end that closes first sets off the
// other. A parent-death signal would fire when a mere thread exits, and has to
// be set before bwrap's start, where it can strand the half-made sandbox.
func (p *process) arm() (err error) {
	signal := unix.SIGKILL
	if p.role == plan.Keeper {
		signal = unix.SIGCONT
	}
	if p.tripwire[0], p.tripwire[1], err = os.Pipe(); err != nil {
		return err
	}
	for _, end := range p.tripwire {
		for _, set := range [][2]int{{unix.F_SETOWN, p.cmd.Process.Pid}, {unix.F_SETSIG, int(signal)}, {unix.F_SETFL, unix.O_ASYNC}} {
			err = cmp.Or(err, onFD(end, func(fd int) error {
				_, err := unix.FcntlInt(uintptr(fd), set[0], set[1])
				return err
			}))
		}
	}
	return err
}

// onFD uses a file's descriptor without making it blocking.
func onFD(file *os.File, use func(fd int) error) error {
	conn, err := file.SyscallConn()
	if err != nil {
		return err
	}
	failed := conn.Control(func(fd uintptr) { err = use(int(fd)) })
	return cmp.Or(failed, err)
}
