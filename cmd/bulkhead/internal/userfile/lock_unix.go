//go:build unix

package userfile

import (
	"errors"
	"os"

	"bulkhead/sandbox/filelock"

	"golang.org/x/sys/unix"
)

// lock waits for the folder, until the result is closed. It leaves no file among the user's dotfiles.
func lock(dir string) (*os.File, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	err = filelock.Lock(folder, filelock.Exclusive)
	// NFS cannot lock a folder. The change is still made in one step there.
	if err != nil && !errors.Is(err, unix.EBADF) && !errors.Is(err, unix.ENOLCK) {
		return nil, errors.Join(err, folder.Close())
	}
	return folder, nil
}
