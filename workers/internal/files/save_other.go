//go:build !linux

package files

import (
	"errors"
	"io/fs"
	"os"
)

// stageUnnamed needs Linux's O_TMPFILE.
func stageUnnamed(*os.File, string, fs.FileMode, func(*os.File) error) error {
	return errors.ErrUnsupported
}
