// Package whole replaces a file in one step, so that a crash leaves the old content or the new.
package whole

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// WriteFile is os.WriteFile, in one step.
func WriteFile(path string, content []byte, mode fs.FileMode) error {
	// A root renames with POSIX's rules where the disk has them, so a reader need not be in the way.
	dir, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer dir.Close()
	temp := ".bulkhead-" + rand.Text() + ".tmp"
	file, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = Rename(dir, temp, filepath.Base(path))
	}
	if err != nil {
		_ = Remove(dir, temp)
	}
	return err
}

// Rename tries for about two seconds. A virus scanner opens each new file, and Windows renames none that is open.
func Rename(dir *os.Root, from, to string) (err error) {
	for pause := time.Millisecond; ; pause *= 2 {
		err = dir.Rename(from, to)
		if pause > time.Second || !errors.Is(err, windows.ERROR_ACCESS_DENIED) && !errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			return err
		}
		time.Sleep(pause)
	}
}

// Remove is dir.Remove, also on a system that has only the older way to delete and says so as Go does not expect, such as Wine 8.
func Remove(dir *os.Root, name string) error {
	err := dir.Remove(name)
	if !errors.Is(err, windows.ERROR_INVALID_FUNCTION) || name != filepath.Base(name) {
		return err
	}
	folder, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer folder.Close()
	object := windows.OBJECT_ATTRIBUTES{RootDirectory: windows.Handle(folder.Fd()), Attributes: windows.OBJ_CASE_INSENSITIVE}
	object.Length = uint32(unsafe.Sizeof(object))
	if object.ObjectName, err = windows.NewNTUnicodeString(name); err != nil {
		return err
	}
	var handle windows.Handle
	err = windows.NtCreateFile(&handle, windows.DELETE, &object, new(windows.IO_STATUS_BLOCK), nil, 0,
		windows.FILE_SHARE_READ|windows.FILE_SHARE_WRITE|windows.FILE_SHARE_DELETE, windows.FILE_OPEN, windows.FILE_OPEN_REPARSE_POINT, 0, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(handle)
	return windows.SetFileInformationByHandle(handle, windows.FileDispositionInfo, new(byte(1)), 1)
}
