package userfile

import (
	"path/filepath"

	"github.com/gofrs/flock"
)

// lock waits for the folder, until the result is closed.
func lock(dir string) (*flock.Flock, error) {
	file := flock.New(filepath.Join(dir, "config.lock"))
	return file, file.Lock()
}
