package client

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"bulkhead/supervisor/api"
)

// findSupervisor returns its path, if it and the programs that it starts are installed.
func findSupervisor() (string, error) {
	path, err := installed("bulkhead-supervisor")
	if err != nil {
		return "", err
	}
	_, agentErr := installed("bulkhead-agent")
	_, workerErr := installed("bulkhead-worker")
	_, storeErr := installed("bulkhead-store")
	return path, errors.Join(agentErr, workerErr, storeErr)
}

func installed(name string) (string, error) {
	path, err := api.Program(name)
	if err != nil {
		return "", err
	}
	return path, runnable(path)
}

func runnable(path string) error {
	const hint = "Bulkhead's programs must be installed side by side. Run `make install` again."
	info, err := os.Stat(path)
	switch {
	case os.IsNotExist(err):
		return fmt.Errorf("%s is missing from %s\n%s", filepath.Base(path), filepath.Dir(path), hint)
	case err != nil:
		return fmt.Errorf("cannot use %s: %w\n%s", filepath.Base(path), err, hint)
	case !info.Mode().IsRegular() || runtime.GOOS != "windows" && info.Mode().Perm()&0o111 == 0:
		return fmt.Errorf("%s is not a program\n%s", path, hint)
	}
	return nil
}
