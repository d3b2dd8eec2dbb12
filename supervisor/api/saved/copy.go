package saved

import (
	"bufio"
	"bytes"
	"errors"
	"os"

	"bulkhead/supervisor/internal/ledger"
)

// ReadCopy gives visit the records of a ledger that an editor or a shell may have saved, with a byte order mark or empty lines.
// A bad record ends it with a *ledger.Damage, and an error from visit with that error.
func ReadCopy(name string, visit func(ledger.Record) error) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	from := bufio.NewReaderSize(file, 64<<10)
	switch start, _ := from.Peek(len(byteOrderMark)); { // a later read meets any fault again
	case string(start) == byteOrderMark:
		_, _ = from.Discard(len(start)) // they are in the buffer
	case bytes.HasPrefix(start, []byte("\xff\xfe")), bytes.HasPrefix(start, []byte("\xfe\xff")):
		return errors.New("it was saved as UTF-16, and a ledger is UTF-8\nCopy the file itself, or save it as UTF-8.")
	}
	_, err = ledger.Scan(&filledLines{from: from}, visit)
	return err
}

const byteOrderMark = "\ufeff"

// filledLines leaves out the empty ones.
type filledLines struct {
	from *bufio.Reader
	// rest is what Read has yet to give of a line's latest piece, and within says that the line has another.
	rest   []byte
	within bool
}

func (f *filledLines) Read(to []byte) (int, error) {
	for len(f.rest) == 0 {
		piece, err := f.from.ReadSlice('\n')
		if len(piece) == 0 {
			return 0, err
		} else if f.within || len(bytes.TrimSpace(piece)) > 0 {
			f.rest, f.within = piece, piece[len(piece)-1] != '\n'
		}
	}
	n := copy(to, f.rest)
	f.rest = f.rest[n:]
	return n, nil
}
