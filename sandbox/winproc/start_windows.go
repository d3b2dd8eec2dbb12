package winproc

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// From WinBase.h and WinNT.h. Package windows lacks them.
const (
	attributeSecurityCapabilities = 0x00020009
	attributeJobList              = 0x0002000d
	attributeChildProcessPolicy   = 0x0002000e
	childProcessRestricted        = 0x01
	tokenIsAppContainer           = 29
)

// securityCapabilities is SECURITY_CAPABILITIES.
type securityCapabilities struct {
	container       *windows.SID
	capabilities    *windows.SIDAndAttributes
	count, reserved uint32
}

// Command is a process to start.
type Command struct {
	// Path is absolute, so that nothing is searched for. Line is the whole command line.
	Path, Line string
	Dir        string
	// Env is the whole environment, but for SystemRoot, without which Windows opens no socket.
	Env []string
	// Stdio is all that it inherits. With a Console, a nil one is that console.
	Stdio [3]*os.File
	// Console is a pseudoconsole, if it is to have one.
	Console windows.Handle
	// Flags are further creation flags.
	Flags  uint32
	Limits Limits
	// Container, if set, makes it an AppContainer.
	Container *Container
}

// Container is what an AppContainer's token holds.
type Container struct {
	SID          *windows.SID
	Capabilities []*windows.SID
	// Childless keeps it from starting any process.
	Childless bool
}

// Start starts c in a new job, which it is in from its first instruction and
// cannot leave. All in the job end when it is closed, or this process ends.
func Start(c Command) (*Process, error) {
	job, err := newJob(c.Limits)
	if err != nil {
		return nil, fmt.Errorf("cannot make a job object: %w", err)
	}
	p := &Process{job: job}
	info, err := c.create(job)
	if err != nil {
		p.Close()
		return nil, err
	}
	defer windows.CloseHandle(info.Thread)
	if p.Pid, p.handle = int(info.ProcessId), info.Process; c.Container != nil {
		err = contained(info.Process)
	}
	if err == nil {
		_, err = windows.ResumeThread(info.Thread)
	}
	if err != nil {
		_ = windows.TerminateProcess(info.Process, Killed) // it has not run, and its job ends it too
		_ = windows.CloseHandle(info.Process)
		p.Close()
		return nil, err
	}
	return p, nil
}

// create leaves the process suspended.
func (c Command) create(job windows.Handle) (info windows.ProcessInformation, err error) {
	path, pathErr := windows.UTF16PtrFromString(c.Path)
	line, lineErr := windows.UTF16PtrFromString(c.Line)
	dir, dirErr := windows.UTF16PtrFromString(c.Dir)
	env, envErr := block(c.Env)
	if err := errors.Join(pathErr, lineErr, dirErr, envErr); err != nil {
		return info, err
	}
	if c.Dir == "" {
		dir = nil
	}
	var (
		std    [3]windows.Handle
		passed []windows.Handle
	)
	for i, file := range c.Stdio {
		if file == nil {
			continue
		}
		// A copy each, since the list may hold only inheritable handles, and none twice.
		self := windows.CurrentProcess()
		if err := windows.DuplicateHandle(self, windows.Handle(file.Fd()), self, &std[i], 0, true, windows.DUPLICATE_SAME_ACCESS); err != nil {
			return info, err
		}
		defer windows.CloseHandle(std[i])
		passed = append(passed, std[i])
	}
	runtime.KeepAlive(c.Stdio)
	attributes, err := windows.NewProcThreadAttributeList(5)
	if err != nil {
		return info, err
	}
	defer attributes.Delete()
	if err := c.describe(attributes, job, passed); err != nil {
		return info, err
	}
	// Even with no handles to give, this flag keeps the child from taking ours in place of its console's.
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List(),
		StartupInfo: windows.StartupInfo{Flags: windows.STARTF_USESTDHANDLES, StdInput: std[0], StdOutput: std[1], StdErr: std[2]}}
	startup.Cb = uint32(unsafe.Sizeof(startup))
	flags := c.Flags | windows.CREATE_SUSPENDED | windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT
	err = windows.CreateProcess(path, line, nil, nil, len(passed) > 0, flags, &env[0], dir, &startup.StartupInfo, &info)
	return info, err
}

// describe fills in the attributes, which keep alive what they point to.
func (c Command) describe(list *windows.ProcThreadAttributeListContainer, job windows.Handle, passed []windows.Handle) error {
	const handleSize = unsafe.Sizeof(job)
	err := list.Update(attributeJobList, unsafe.Pointer(&job), handleSize)
	if len(passed) > 0 {
		err = errors.Join(err, list.Update(windows.PROC_THREAD_ATTRIBUTE_HANDLE_LIST, unsafe.Pointer(&passed[0]), uintptr(len(passed))*handleSize))
	}
	if c.Console != 0 { // this value is the handle itself, which points outside Go's heap
		err = errors.Join(err, list.Update(windows.PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, *(*unsafe.Pointer)(unsafe.Pointer(&c.Console)), handleSize))
	}
	if c.Container == nil {
		return err
	}
	var held []windows.SIDAndAttributes
	for _, sid := range c.Container.Capabilities {
		held = append(held, windows.SIDAndAttributes{Sid: sid, Attributes: windows.SE_GROUP_ENABLED})
	}
	security := &securityCapabilities{container: c.Container.SID, capabilities: unsafe.SliceData(held), count: uint32(len(held))}
	err = errors.Join(err, list.Update(attributeSecurityCapabilities, unsafe.Pointer(security), unsafe.Sizeof(*security)))
	if c.Container.Childless {
		policy := new(uint32(childProcessRestricted))
		err = errors.Join(err, list.Update(attributeChildProcessPolicy, unsafe.Pointer(policy), unsafe.Sizeof(*policy)))
	}
	return err
}

// contained fails unless the process really is an AppContainer. A system may pass over an attribute that it lacks.
func contained(process windows.Handle) error {
	var token windows.Token
	if err := windows.OpenProcessToken(process, windows.TOKEN_QUERY, &token); err != nil {
		return err
	}
	defer token.Close()
	var is, size uint32
	if err := windows.GetTokenInformation(token, tokenIsAppContainer, (*byte)(unsafe.Pointer(&is)), uint32(unsafe.Sizeof(is)), &size); err != nil || is == 0 {
		return errors.Join(errors.New("the process was not made an AppContainer"), err)
	}
	return nil
}

func block(entries []string) ([]uint16, error) {
	root, err := windows.GetSystemWindowsDirectory()
	if err != nil {
		return nil, err
	}
	sorted, err := Environment(append([]string{"SystemRoot=" + root}, entries...)...)
	return utf16.Encode([]rune(strings.Join(sorted, "\x00") + "\x00\x00")), err
}
