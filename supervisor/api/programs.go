package api

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Program returns the path of one of Bulkhead's programs, such as
// "bulkhead-worker". It is beside the running program's real path and never
// on PATH, which may hold a folder that a worker can write. The client checks that it is there.
func Program(name string) (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", fmt.Errorf("cannot find %s, since this program's own path is unknown: %w", name, err)
	}
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	return filepath.Join(filepath.Dir(self), name), nil
}
