package appcontainer

import (
	"errors"
	"fmt"
	"io/fs"
	"unsafe"

	"golang.org/x/sys/windows"

	"bulkhead/sandbox/winpath"
)

// host is the real Windows.
type host struct{}

// file is held open, so that no link that a worker makes later can lead a change elsewhere.
type file struct {
	handle windows.Handle
	dir    bool
	// fixed is why its list cannot be changed, if it cannot.
	fixed error
}

func (host) open(path string) (node, error) {
	const look = windows.READ_CONTROL | windows.FILE_READ_ATTRIBUTES
	f := &file{}
	var err error
	// Not MAXIMUM_ALLOWED, with which Windows passes no change down.
	if f.handle, err = winpath.Open(path, look|windows.WRITE_DAC); errors.Is(err, windows.ERROR_ACCESS_DENIED) {
		f.fixed = err
		f.handle, err = winpath.Open(path, look)
	}
	if errors.Is(err, windows.ERROR_DIRECTORY) {
		return nil, fs.ErrNotExist
	} else if err != nil {
		return nil, err
	}
	if err := f.check(path); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *file) check(path string) error {
	var info windows.ByHandleFileInformation
	var features uint32
	final, err := winpath.Final(f.handle)
	err = errors.Join(err, windows.GetFileInformationByHandle(f.handle, &info), windows.GetVolumeInformationByHandle(f.handle, nil, 0, nil, nil, &features, nil, 0))
	switch f.dir = info.FileAttributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0; {
	case err != nil:
		return err
	case winpath.Fold(final) != winpath.Fold(path):
		return fmt.Errorf("it leads to %q", final)
	case features&windows.FILE_PERSISTENT_ACLS == 0:
		return errNoList
	}
	return nil
}

func (f *file) isDir() bool { return f.dir }

func (f *file) close() { _ = windows.CloseHandle(f.handle) }

func (f *file) sddl() (string, error) {
	descriptor, err := windows.GetSecurityInfo(f.handle, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return "", err
	}
	return descriptor.String(), nil
}

func (f *file) set(l list) error {
	if f.fixed != nil {
		return fmt.Errorf("%w: %w", errUntouched, f.fixed)
	}
	descriptor, err := windows.SecurityDescriptorFromString(l.String())
	if err != nil {
		return err
	}
	entries, _, err := descriptor.DACL()
	if err != nil || entries == nil { // to set none would open the file to everyone
		return errors.Join(errNoList, err)
	}
	var what windows.SECURITY_INFORMATION = windows.DACL_SECURITY_INFORMATION | windows.UNPROTECTED_DACL_SECURITY_INFORMATION
	if l.protected {
		what = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetSecurityInfo(f.handle, windows.SE_FILE_OBJECT, what, nil, nil, entries, nil)
}

// The HRESULTs that are told apart: ERROR_ALREADY_EXISTS and E_NOTIMPL.
const (
	alreadyExists  hresult = 0x800700b7
	notImplemented hresult = 0x80004001
)

type hresult uint32

func (h hresult) Error() string {
	if h>>16 == 0x8007 {
		return windows.Errno(h & 0xffff).Error()
	}
	return fmt.Sprintf("error 0x%08X", uint32(h))
}

var userenv = windows.NewLazySystemDLL("userenv.dll")

// call calls a function of userenv.dll.
//
//go:uintptrescapes
func call(name string, args ...uintptr) error {
	function := userenv.NewProc(name)
	if function.Find() != nil {
		return notImplemented
	}
	if result, _, _ := function.Call(args...); int32(result) < 0 {
		return hresult(result)
	}
	return nil
}

// profile makes the profile of this name unless it exists, and returns its SID.
func profile(name string) (*windows.SID, error) {
	text, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return nil, err
	}
	var sid *windows.SID
	about := windows.StringToUTF16Ptr("Bulkhead worker")
	err = call("CreateAppContainerProfile", uintptr(unsafe.Pointer(text)), uintptr(unsafe.Pointer(about)), uintptr(unsafe.Pointer(about)), 0, 0, uintptr(unsafe.Pointer(&sid)))
	if errors.Is(err, alreadyExists) {
		err = call("DeriveAppContainerSidFromAppContainerName", uintptr(unsafe.Pointer(text)), uintptr(unsafe.Pointer(&sid)))
	}
	if errors.Is(err, notImplemented) || err == nil && sid == nil {
		return nil, errUnsupported
	} else if err != nil {
		return nil, fmt.Errorf("cannot make an AppContainer profile: %w", err)
	}
	defer windows.FreeSid(sid) //nolint:errcheck // It fails only for what is no SID.
	return sid.Copy()
}

var errUnsupported = errors.New("this system has no AppContainers")

func (host) deleteProfile(name string) error {
	text, err := windows.UTF16PtrFromString(name)
	if err == nil {
		err = call("DeleteAppContainerProfile", uintptr(unsafe.Pointer(text)))
	}
	if errors.Is(err, notImplemented) { // then none was made
		return nil
	}
	return err
}

// memoryStatus is MEMORYSTATUSEX.
type memoryStatus struct {
	size, _     uint32
	_           [2]uint64
	commitLimit uint64
	_           [4]uint64
}

// committableMiB is the machine's memory and page files together, or zero if Windows does not say.
func committableMiB() int {
	status := memoryStatus{size: uint32(unsafe.Sizeof(memoryStatus{}))}
	_, _, _ = windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx").Call(uintptr(unsafe.Pointer(&status)))
	return int(status.commitLimit >> 20)
}
