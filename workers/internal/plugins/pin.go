package plugins

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"bulkhead/workers/catalog/extension"
)

var errTooLarge = fmt.Errorf("its program is over the limit of %d MiB", extension.MaxProgram>>20)

// pin has cmd run a private copy of its program, and checks the copy's hash. Checking the file and then
// running it by name, as go-plugin's SecureConfig does, would let it be swapped in between.
func pin(cmd *exec.Cmd, want, name string) (release func(), err error) {
	var own *os.File
	if err = cmd.Err; err == nil {
		own, release, err = copyProgram(cmd)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot be started: %w", err)
	}
	sum := sha256.New()
	if _, err = io.Copy(sum, io.NewSectionReader(own, 0, extension.MaxProgram+1)); err == nil && fmt.Sprintf("%x", sum.Sum(nil)) != want {
		err = fmt.Errorf("is not the program that its settings pin, so it was not run\nIts SHA-256 is %x, and they say %s.\n"+
			"If the user has replaced it, they can pin the new one with `bulkhead plugin trust %s`.", sum.Sum(nil), want, name)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// fill copies the program.
func fill(own *os.File, path string) error {
	program, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer program.Close()
	if info, err := program.Stat(); err != nil || !info.Mode().IsRegular() {
		return errors.Join(errors.New("its program is not a regular file"), err)
	} else if info.Size() > extension.MaxProgram {
		return errTooLarge
	}
	size, err := io.Copy(own, io.LimitReader(program, extension.MaxProgram+1))
	if size > extension.MaxProgram { // it has grown
		return errTooLarge
	}
	return err
}
