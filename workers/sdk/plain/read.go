package plain

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// ErrNotRegular is the cause for a folder, a FIFO or a device.
var ErrNotRegular = errors.New("it is not a regular file")

// TooLarge is a limit, in bytes, that an input is over.
type TooLarge int

func (limit TooLarge) Error() string {
	n, unit := int(limit), "bytes"
	switch {
	case n >= 1<<20 && n%(1<<18) == 0:
		return fmt.Sprintf("it is over the limit of %g MiB", float64(n)/(1<<20))
	case n >= 1<<10 && n%(1<<10) == 0:
		n, unit = n>>10, "KiB"
	}
	return fmt.Sprintf("it is over the limit of %d %s", n, unit)
}

// Read reads all of an input of at most limit bytes. Of a larger one it takes one byte more, and returns none.
func Read(from io.Reader, limit int) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, int64(limit)+1))
	if len(content) > limit {
		return nil, TooLarge(limit)
	}
	return content, err
}

// Open opens a regular file. It looks before it opens, because opening a FIFO would wait for ever.
// Its own error does not name the file.
func Open(path string) (*os.File, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, ErrNotRegular
	}
	return os.Open(path)
}

// ReadFile reads a regular file of at most limit bytes. Its own errors do not name the file.
func ReadFile(path string, limit int) ([]byte, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > int64(limit) {
		return nil, TooLarge(limit)
	}
	return Read(file, limit)
}

// ReadText is ReadFile and then Text.
func ReadText(path string, limit int) (string, error) {
	content, err := ReadFile(path, limit)
	if err != nil {
		return "", err
	}
	return Text(content)
}
