package winpath

import (
	"errors"

	"golang.org/x/sys/windows"
)

// Open opens a file or folder by its clean path, of any length. It does not follow a link at the last name.
func Open(path string, access uint32) (windows.Handle, error) {
	name, err := windows.UTF16PtrFromString(Long(path))
	if err != nil {
		return 0, err
	}
	return windows.CreateFile(name, access, windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE, nil,
		windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS|windows.FILE_FLAG_OPEN_REPARSE_POINT, 0)
}

// Final returns where an open file really is, as the disk spells it. An AppContainer is refused this.
func Final(handle windows.Handle) (string, error) {
	for size := uint32(windows.MAX_PATH); size <= maxPath+1; {
		name := make([]uint16, size)
		needed, err := windows.GetFinalPathNameByHandle(handle, &name[0], size, 0) // normalised, with a drive letter
		if err != nil {
			return "", err
		} else if needed < size {
			return Clean(windows.UTF16ToString(name))
		}
		size = needed + 1
	}
	return "", errors.New("its path is too long")
}
