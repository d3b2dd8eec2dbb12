// Package history reads the ledgers that the supervisor writes, to list, show
// and export sessions. It does not check their chains, and passes over what it
// cannot read. Its text comes from models and files: show it as text.
package history

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// version is the ledger format that this package reads.
	version = 1
	// maxLine is the most bytes in one record.
	maxLine = 64 << 20
)

// record is one line of a ledger, as docs/ledger.md describes it.
type record struct {
	Version int            `json:"v"`
	Time    time.Time      `json:"time"`
	Agent   string         `json:"agent"`
	Call    string         `json:"call"`
	Kind    string         `json:"kind"`
	Body    jsontext.Value `json:"body"`
}

// subagent turns a record's agent into an event's, which is empty for the session's own.
func subagent(agent string) string {
	if agent == "main" {
		return ""
	}
	return agent
}

// subagentIn is that of a line, which it does not parse.
func subagentIn(line []byte) string {
	head, _, _ := bytes.Cut(line, []byte(`"kind":"`))
	return subagent(firstString(head, "agent"))
}

// decode returns as much of a T as data holds.
func decode[T any](data []byte) (value T) {
	_ = json.Unmarshal(data, &value, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return value
}

// readable refuses a record from a later Bulkhead.
func (r record) readable() error {
	if r.Version > version {
		return fmt.Errorf("its ledger has format version %d, and this Bulkhead reads version %d", r.Version, version)
	}
	return nil
}

// firstString finds a line's first member of that name without parsing the
// line. It suits only values with no escapes, which stand before any free text.
func firstString(line []byte, member string) string {
	_, rest, _ := bytes.Cut(line, []byte(`"`+member+`":"`))
	value, _, _ := bytes.Cut(rest, []byte(`"`))
	return string(value)
}

// eachLine gives visit each line, which it must not keep, and the line's offset, until it returns false.
func eachLine(r io.Reader, visit func(line []byte, offset int64) bool) error {
	var offset, next int64
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		n, line, err := bufio.ScanLines(data, atEOF)
		offset, next = next, next+int64(n)
		return n, line, err
	})
	for lines.Scan() && visit(lines.Bytes(), offset) {
	}
	return lines.Err()
}
