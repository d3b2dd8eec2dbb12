package launch

import (
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"sync"
	"syscall"

	"bulkhead/sandbox/internal/bounds"
)

// Option changes one start.
type Option func(*process)

// After has ended called once a worker that started is gone, before Wait returns.
func After(ended func()) Option { return func(p *process) { p.ended = ended } }

// Bounded has keeper carry out the grant's limits.
func Bounded(keeper *bounds.Keeper) Option { return func(p *process) { p.bounds = keeper } }

// Cloned starts the command itself as process 1 of the namespaces that attr asks for.
func Cloned(attr *syscall.SysProcAttr) Option {
	return func(p *process) { p.cmd.SysProcAttr, p.start = attr, startFromLastingThread }
}

// startFromLastingThread is for process 1, which ignores a tripwire's signal.
// It asks for a signal at its parent's death, and its parent is a thread.
func startFromLastingThread(cmd *exec.Cmd) error {
	started := make(chan error)
	lastingThread() <- func() { started <- cmd.Start() }
	err := <-started
	// The kernel's own words, such as "no space left on device", would mislead.
	if errors.Is(err, syscall.EPERM) || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EINVAL) {
		return fmt.Errorf("this machine refuses a new user namespace (%w)", errors.Unwrap(err))
	}
	return err
}

var lastingThread = sync.OnceValue(func() chan<- func() {
	work := make(chan func())
	go func() {
		runtime.LockOSThread()
		for do := range work {
			do()
		}
	}()
	return work
})
