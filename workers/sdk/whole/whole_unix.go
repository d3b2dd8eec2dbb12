//go:build unix

// Package whole replaces a file in one step, so that a crash leaves the old content or the new.
package whole

import (
	"io/fs"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// WriteFile is os.WriteFile, in one step. Its draft lies beside the file, since a sandbox may have been granted the temp folder.
func WriteFile(path string, content []byte, mode fs.FileMode) error {
	return renameio.WriteFile(path, content, mode, renameio.WithTempDir(filepath.Dir(path)))
}
