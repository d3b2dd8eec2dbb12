package files

import (
	"errors"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"

	"bulkhead/sandbox/winpath"
)

// basicInfo is FILE_BASIC_INFO. A time that is zero is left as it is.
type basicInfo struct {
	created    windows.Filetime
	_          [3]int64
	attributes uint32
	_          uint32
}

// inherit gives a new file the attributes, the time of birth and the access list
// of the one that it replaces, and says what it could not keep.
func inherit(file, original *os.File) (lost []string, err error) {
	var was windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(windows.Handle(original.Fd()), &was); err != nil {
		return nil, err
	}
	if was.NumberOfLinks > 1 {
		lost = append(lost, "The file had other hard links. They keep the old content.")
	}
	const kept = windows.FILE_ATTRIBUTE_HIDDEN | windows.FILE_ATTRIBUTE_SYSTEM | windows.FILE_ATTRIBUTE_NOT_CONTENT_INDEXED
	basic := basicInfo{created: was.CreationTime, attributes: was.FileAttributes&kept | windows.FILE_ATTRIBUTE_ARCHIVE}
	if windows.SetFileInformationByHandle(windows.Handle(file.Fd()), windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))) != nil && was.FileAttributes&kept != 0 {
		lost = append(lost, "The file's attributes could not be kept.")
	}
	if copyAccessList(windows.Handle(file.Fd()), windows.Handle(original.Fd())) != nil {
		lost = append(lost, "The file's own access list could not be kept. It now has its folder's.")
	}
	return lost, nil
}

// copyAccessList has nothing to do for a file that only inherits, as most do.
func copyAccessList(to, from windows.Handle) error {
	old, err := windows.GetSecurityInfo(from, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return err
	}
	fresh, err := windows.GetSecurityInfo(to, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if text := old.String(); err != nil || text == fresh.String() || strings.Count(text, "(") == strings.Count(text, ";ID;") {
		return err
	}
	entries, _, listErr := old.DACL()
	control, _, controlErr := old.Control()
	path, err := winpath.Final(to)
	if err = errors.Join(listErr, controlErr, err); err != nil {
		return err
	}
	handle, err := winpath.Open(path, windows.READ_CONTROL|windows.WRITE_DAC)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle)
	var what windows.SECURITY_INFORMATION = windows.DACL_SECURITY_INFORMATION | windows.UNPROTECTED_DACL_SECURITY_INFORMATION
	if control&windows.SE_DACL_PROTECTED != 0 {
		what = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	}
	return windows.SetSecurityInfo(handle, windows.SE_FILE_OBJECT, what, nil, nil, entries, nil)
}
