package api

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// Program returns the path of one of Bulkhead's programs, such as
// "bulkhead-worker". It looks beside the running program's real path and never
// on PATH, which may hold a folder that a worker can write.
func Program(name string) (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", fmt.Errorf("cannot find %s, since this program's own path is unknown: %w", name, err)
	}
	return programIn(filepath.Dir(self), name)
}

func programIn(dir, name string) (string, error) {
	const hint = "Bulkhead's programs must be installed side by side. Run `make install` again."
	windows := runtime.GOOS == "windows"
	if windows {
		name += ".exe"
	}
	path := filepath.Join(dir, name)
	info, err := os.Stat(path)
	switch {
	case os.IsNotExist(err):
		return "", fmt.Errorf("%s is missing from %s\n%s", name, dir, hint)
	case err != nil:
		return "", fmt.Errorf("cannot use %s: %w\n%s", name, err, hint)
	case !info.Mode().IsRegular() || !windows && info.Mode().Perm()&0o111 == 0:
		return "", fmt.Errorf("%s is not a program\n%s", path, hint)
	}
	return path, nil
}
