package settings

import (
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// readFile looks before it opens, because opening a FIFO would wait for ever.
func readFile(name string, limit int64) ([]byte, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	} else if info.Size() > limit {
		return nil, fmt.Errorf("%s is over %d KiB", name, limit>>10)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit+1))
}

// decode follows a byte order mark, and leaves other text as it is.
func decode(content []byte) []byte {
	content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return content
}
