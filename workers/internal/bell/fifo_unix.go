//go:build unix

package bell

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

func makeFIFO(path string) error { return syscall.Mkfifo(path, 0o600) }

// openFIFO opens both ends, so that it neither waits for a peer nor ends with one.
// A command may have put anything at the path.
func openFIFO(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, err
	}
	if info, err := file.Stat(); err != nil || info.Mode().Type() != fs.ModeNamedPipe {
		file.Close()
		return nil, errors.New(path + " is not a FIFO")
	}
	return file, nil
}
