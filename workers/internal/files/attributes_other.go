//go:build unix && !linux

package files

import "os"

// copyAttributes carries extended attributes over on Linux alone.
func copyAttributes(_, _ *os.File) {}
