//go:build !linux

package plugins

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
)

// copyProgram puts it in the worker's own temp folder.
func copyProgram(cmd *exec.Cmd) (*os.File, func(), error) {
	written, err := os.CreateTemp("", "*-"+filepath.Base(cmd.Path))
	if err != nil {
		return nil, nil, err
	}
	var own *os.File
	release := func() { _, _ = own.Close(), os.Remove(written.Name()) }
	if err = errors.Join(fill(written, cmd.Path), written.Chmod(0o700), written.Close()); err == nil {
		own, err = os.Open(written.Name())
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	cmd.Path = own.Name()
	return own, release, nil
}
