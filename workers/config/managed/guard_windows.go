package managed

import (
	"fmt"
	"path/filepath"

	"golang.org/x/sys/windows"
)

const rightWay = "Only administrators should be able to change it and its folder."

// usualPlace is not under ProgramData, where any user can make a folder. The variable ProgramFiles is not believed.
func usualPlace() (string, error) {
	dir, err := windows.KnownFolderPath(windows.FOLDERID_ProgramFiles, 0)
	return filepath.Join(dir, "Bulkhead", "policy.toml"), err
}

// absent has nothing to check: the folder may be there for the programs alone.
func absent(string) error { return nil }

// guarded asks for each right by which the file could be changed or replaced. An elevated process is the administrator.
func guarded(file string) error {
	if windows.GetCurrentProcessToken().IsElevated() {
		return nil
	}
	const shared = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	for _, path := range []string{file, filepath.Dir(file)} {
		name, err := windows.UTF16PtrFromString(path)
		if err != nil {
			return err
		}
		for _, right := range []uint32{windows.FILE_WRITE_DATA, windows.FILE_APPEND_DATA, windows.DELETE, windows.WRITE_DAC, windows.WRITE_OWNER} {
			if handle, err := windows.CreateFile(name, right, shared, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0); err == nil {
				_ = windows.CloseHandle(handle)
				return fmt.Errorf("you can change %s", path)
			}
		}
	}
	return nil
}
