package winproc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/sys/windows"

	"bulkhead/sandbox"
)

// lastWords is how long error output may stay open after a worker's job is empty.
const lastWords = time.Second

// StartWorker starts c on three pipes, as a backend's Start does. A worker that
// runs programs gets a console with no window, or each would open one. None has the user's.
func StartWorker(c Command, runsPrograms bool, stderr io.Writer) (sandbox.Process, error) {
	var ours [3]*os.File
	var errs [3]error
	c.Stdio[0], ours[0], errs[0] = os.Pipe()
	ours[1], c.Stdio[1], errs[1] = os.Pipe()
	ours[2], c.Stdio[2], errs[2] = os.Pipe()
	if c.Flags = windows.DETACHED_PROCESS; runsPrograms {
		c.Flags = windows.CREATE_NO_WINDOW
	}
	var p *Process
	err := errors.Join(errs[:]...)
	if err == nil {
		p, err = Start(c)
	}
	for i := range ours {
		if c.Stdio[i].Close(); err != nil {
			ours[i].Close()
		}
	}
	if err != nil {
		return nil, err
	}
	w := &worker{process: p, stream: pipes{ours[1], ours[0]}, done: make(chan struct{})}
	go w.follow(ours[2], cmp.Or(stderr, io.Discard))
	return w, nil
}

type worker struct {
	process *Process
	stream  pipes
	done    chan struct{}
	err     error
}

func (w *worker) follow(from *os.File, stderr io.Writer) {
	defer close(w.done)
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(stderr, from)
	}()
	if status := w.process.Wait(); status != 0 {
		w.err = errors.New(Ending(status))
	}
	w.process.Kill()
	w.process.AwaitEmpty()
	w.process.Close()
	late := time.AfterFunc(lastWords, func() { from.Close() })
	<-copied
	late.Stop()
	from.Close()
}

func (w *worker) Stream() io.ReadWriteCloser { return w.stream }

func (w *worker) Kill() { w.process.Kill() }

func (w *worker) Wait() error {
	<-w.done
	return w.err
}

type pipes struct {
	io.ReadCloser
	io.WriteCloser
}

func (p pipes) Close() error { return errors.Join(p.WriteCloser.Close(), p.ReadCloser.Close()) }

// Ending words an exit status. One of Windows' own, such as a crash's, is known by its hexadecimal form.
func Ending(status uint32) string {
	if status >= 1<<31 {
		return fmt.Sprintf("exit status 0x%08X", status)
	}
	return fmt.Sprint("exit status ", status)
}
