package serve

import (
	"io"
	"os"
)

// stdio is the stream to the supervisor.
func stdio() io.ReadWriteCloser {
	return struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}
}

func handOver(io.ReadWriteCloser) bool { return false }
