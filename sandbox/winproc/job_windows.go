package winproc

import (
	"runtime"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Killed is the exit status of a process that was killed: the one that a Unix shell gives.
const Killed = 137

// Limits bound all the processes of a job together. Zero is no limit.
type Limits struct {
	Processes, MemoryMiB int
}

// accounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type accounting struct {
	_      [4]int64
	_      [2]uint32
	active uint32
	_      uint32
}

// newJob sets no limits on the desktop, since a job that has them cannot be nested.
func newJob(limits Limits) (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	extended := &windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION{JobMemoryLimit: uintptr(limits.MemoryMiB) << 20}
	basic := &extended.BasicLimitInformation
	// A crash must not wait on a dialog that nobody sees.
	basic.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | windows.JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION
	if basic.ActiveProcessLimit = uint32(limits.Processes); limits.Processes > 0 {
		basic.LimitFlags |= windows.JOB_OBJECT_LIMIT_ACTIVE_PROCESS
	}
	if limits.MemoryMiB > 0 {
		basic.LimitFlags |= windows.JOB_OBJECT_LIMIT_JOB_MEMORY
	}
	if err := set(job, windows.JobObjectExtendedLimitInformation, extended); err != nil {
		_ = windows.CloseHandle(job)
		return 0, err
	}
	return job, nil
}

// set pins value, since the call takes its address as a number.
func set[T any](job windows.Handle, class uint32, value *T) error {
	var pin runtime.Pinner
	defer pin.Unpin()
	pin.Pin(value)
	_, err := windows.SetInformationJobObject(job, class, uintptr(unsafe.Pointer(value)), uint32(unsafe.Sizeof(*value)))
	return err
}

// Process is a started process, with the job that holds all its descendants.
type Process struct {
	Pid    int
	handle windows.Handle

	mu sync.Mutex
	// job is zero once it is closed.
	job windows.Handle
}

// Wait returns the exit status of the first process. Call it once.
func (p *Process) Wait() uint32 {
	defer windows.CloseHandle(p.handle)
	status := uint32(Killed)
	if _, err := windows.WaitForSingleObject(p.handle, windows.INFINITE); err == nil {
		_ = windows.GetExitCodeProcess(p.handle, &status) // the handle has every right
	}
	return status
}

// Kill ends every process of the job. It does not block, and may be called at any time.
func (p *Process) Kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.job != 0 {
		_ = windows.TerminateJobObject(p.job, Killed) // closing it ends them too
	}
}

// AwaitEmpty returns once the job has no process. It polls, since Windows does not promise a job's messages.
func (p *Process) AwaitEmpty() {
	for pause := time.Millisecond; p.active() > 0; pause = min(2*pause, time.Second) {
		time.Sleep(pause)
	}
}

func (p *Process) active() uint32 {
	p.mu.Lock()
	defer p.mu.Unlock()
	var pin runtime.Pinner
	defer pin.Unpin()
	counts := new(accounting)
	if pin.Pin(counts); p.job != 0 {
		_ = windows.QueryInformationJobObject(p.job, windows.JobObjectBasicAccountingInformation, uintptr(unsafe.Pointer(counts)), uint32(unsafe.Sizeof(*counts)), nil) // then none is waited for
	}
	return counts.active
}

// Close ends what is left in the job, and lets go of it.
func (p *Process) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.job != 0 {
		_ = windows.CloseHandle(p.job)
		p.job = 0
	}
}
