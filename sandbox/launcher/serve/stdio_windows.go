package serve

import (
	"io"
	"os"
)

// Stdio is the stream to the supervisor.
func Stdio() io.ReadWriteCloser {
	return struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}
}

func handOver(io.ReadWriteCloser) bool { return false }
