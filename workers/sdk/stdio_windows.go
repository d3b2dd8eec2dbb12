package sdk

import (
	"io"
	"os"
)

// takeStdio points standard output at standard error, so that a stray print
// cannot corrupt the stream.
func takeStdio() (io.ReadWriteCloser, error) {
	stream := struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout}
	os.Stdout = os.Stderr
	return stream, nil
}
