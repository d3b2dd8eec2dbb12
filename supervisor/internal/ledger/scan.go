package ledger

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
)

// Damage names the first bad record of a ledger.
type Damage struct {
	Record int
	Reason string
	// Found is what could be read of it, unchecked.
	Found Record
	// Torn holds a last line that a crash cut short.
	Torn []byte
}

func (d *Damage) Error() string { return fmt.Sprintf("record %d is bad: %s", d.Record, d.Reason) }

// Head is the end of the good part of a ledger.
type Head struct {
	seq  int
	hash string
	size int64
	// unended says that the last record is whole but for its newline.
	unended bool
}

// Scan checks each record in turn and gives it to visit, which must copy a Body or Line that it keeps. It stops with a
// *Damage at the first bad one.
func Scan(r io.Reader, visit func(Record) error) (Head, error) {
	var at Head
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(keepEnding)
	for lines.Scan() {
		line := lines.Bytes()
		ended := bytes.HasSuffix(line, []byte("\n"))
		// A copy that passed through Windows still verifies.
		record, hash, err := unseal(bytes.TrimRight(line, "\r\n"))
		damage := &Damage{Record: at.seq + 1, Found: record}
		switch {
		case err != nil && !ended:
			damage.Reason, damage.Torn = "it is cut short, as a crash leaves it; resuming the session sets it aside", bytes.Clone(line)
		case err != nil:
			damage.Reason = err.Error()
		case record.Seq != at.seq+1:
			damage.Reason = fmt.Sprintf("record %d stands in its place", record.Seq)
		case record.Prev != at.hash:
			damage.Reason = "it does not follow from the record before it"
		}
		if damage.Reason != "" {
			return at, damage
		}
		at = Head{record.Seq, hash, at.size + int64(len(line)), !ended}
		if err := visit(record); err != nil {
			return at, err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return at, &Damage{Record: at.seq + 1, Reason: "it is longer than any record can be"}
	}
	return at, lines.Err()
}

func keepEnding(data []byte, atEOF bool) (int, []byte, error) {
	if n, _, _ := bufio.ScanLines(data, atEOF); n > 0 {
		return n, data[:n], nil
	}
	return 0, nil, nil
}
