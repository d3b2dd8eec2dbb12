package checkpoint

import (
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// reflink has an empty file share another's blocks, where the file system can.
func reflink(to *os.File, from io.Reader) bool {
	source, ok := from.(interface{ Fd() uintptr })
	return ok && unix.IoctlFileClone(int(to.Fd()), int(source.Fd())) == nil
}
