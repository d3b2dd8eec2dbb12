// Package files holds the tools that read, list and change files, and the
// inspector's two. They trust the supervisor's Scope and Expect, and neither
// the model's arguments nor what is on disk. They need no temp folder, /proc,
// /dev, environment or other program.
package files

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/scope"
)

// maxEditable is the size of the largest file that is hashed, and so can be changed.
const maxEditable = 8 << 20

// tooLargeError is a limit, in bytes, that a file is over.
type tooLargeError int

func (limit tooLargeError) Error() string {
	return fmt.Sprintf("it is over the limit of %s", size(int64(limit)))
}

// load reads a whole regular file of at most limit bytes.
func load(place *scope.Place, limit int) ([]byte, error) {
	file, err := place.Open(os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if place.Info.Size() > int64(limit) {
		return nil, place.Fail(tooLargeError(limit))
	}
	content := bytes.NewBuffer(make([]byte, 0, place.Info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(file, int64(limit)+1)); err != nil {
		return nil, place.Fail(err)
	}
	if content.Len() > limit {
		return nil, place.Fail(tooLargeError(limit))
	}
	return content.Bytes(), nil
}

func hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// room is how much a tool may print before its closing notes, so that the supervisor cuts nothing.
func room(tool string) int {
	const notes = 1000
	entry, _ := catalog.Lookup(tool)
	return entry.Budget.Bytes - notes
}

func size(n int64) string {
	if n < 1<<10 {
		return fmt.Sprintf("%d B", n)
	}
	value, units := float64(n)/(1<<10), "KMGTPE"
	for value >= 1<<10 {
		value, units = value/(1<<10), units[1:]
	}
	return fmt.Sprintf("%.4g %ciB", float64(int(value*10))/10, units[0])
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
