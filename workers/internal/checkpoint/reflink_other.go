//go:build !linux

package checkpoint

import (
	"io"
	"os"
)

func reflink(*os.File, io.Reader) bool { return false }
