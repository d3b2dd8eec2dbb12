package api

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Programs returns what gives the path of one of Bulkhead's programs, such as
// "bulkhead-worker". It is beside the running program's real path and never
// on PATH, which may hold a folder that a worker can write. The client checks that it is there.
func Programs() (func(name string) string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot find Bulkhead's programs, since this one's own path is unknown: %w", err)
	}
	ending := map[string]string{"windows": ".exe"}[runtime.GOOS]
	return func(name string) string { return filepath.Join(filepath.Dir(self), name+ending) }, nil
}
