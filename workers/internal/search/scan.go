package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
)

const (
	// blockSize keeps a block in the processor's cache between reading and searching it.
	blockSize = 128 << 10
	maxLine   = 8 << 20
	// maxShown is how much of a matching line is shown, of which shownBefore precedes the match.
	maxShown    = 300
	shownBefore = 100
)

var errLongLine = fmt.Errorf("lines over %d MiB", maxLine>>20)

// outcome is what came of searching one file.
type outcome struct {
	path string
	// lines are ready to print. more is set if other lines match too.
	lines []byte
	more  bool
	// err says why some or all of the file was not searched.
	err error
}

// scanner searches files one after another, in one buffer.
type scanner struct {
	*matcher
	buffer []byte
}

func newScanner(m *matcher) *scanner { return &scanner{m.clone(), make([]byte, blockSize)} }

// scan prints a file's matches until they are over room bytes, and stops at the next one.
func (s *scanner) scan(ctx context.Context, file io.Reader, path string, room int) outcome {
	out := outcome{path: path}
	buffer := s.buffer[:blockSize]
	source, held, err := begin(file, buffer)
	number, skipping := 1, false
	for ctx.Err() == nil {
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			out.err = err
			break
		}
		from, to := 0, held
		if skipping {
			from = indexFrom(buffer[:held], 0, '\n')
			if skipping = from == held; !skipping {
				from, number = from+1, number+1
			}
		}
		if !last {
			to = from + bytes.LastIndexByte(buffer[from:held], '\n') + 1
		}
		block, counted := buffer[from:to], 0
		for start, line := range s.lines(ctx, block) {
			if out.more = len(out.lines) > room; out.more {
				return out
			}
			number += bytes.Count(block[counted:start], []byte{'\n'})
			counted = start
			out.lines = fmt.Appendf(out.lines, "%s:%d:%s\n", scope.Quote(path), number, s.excerpt(line))
		}
		if last {
			break
		}
		number += bytes.Count(block[counted:], []byte{'\n'})
		switch held = copy(buffer, buffer[to:held]); {
		case held == maxLine:
			held, skipping, out.err = 0, true, errLongLine
		case held == len(buffer):
			if len(s.buffer) == held {
				s.buffer = append(s.buffer, make([]byte, held)...)
			}
			buffer = s.buffer[:2*held]
		}
		held, err = fill(source, buffer, held)
	}
	return out
}

// begin fills the buffer with the start of a file's body, and returns the source of the rest.
func begin(file io.Reader, buffer []byte) (source io.Reader, held int, err error) {
	held, err = fill(file, buffer, 0)
	switch encoding := text.Detect(buffer[:held]); {
	case err != nil && !errors.Is(err, io.EOF):
	case encoding.Wide():
		file = encoding.Reader(io.MultiReader(bytes.NewReader(bytes.Clone(buffer[len(encoding):held])), file))
		held, err = fill(file, buffer, 0)
	case encoding != text.Plain:
		held = copy(buffer, buffer[len(encoding):held])
	}
	if text.Binary(buffer[:held]) {
		return nil, 0, text.ErrBinary
	}
	return file, held, err
}

// fill reads until the buffer is full. Unlike io.ReadFull, it has one error for the end.
func fill(source io.Reader, buffer []byte, held int) (_ int, err error) {
	for held < len(buffer) && err == nil {
		var n int
		n, err = source.Read(buffer[held:])
		held += n
	}
	return held, err
}

// excerpt is a line, or the part of a long one around its first match.
func (s *scanner) excerpt(line []byte) string {
	if len(line) <= maxShown {
		return text.Valid(string(line))
	}
	from := max(0, s.re.FindIndex(line)[0]-shownBefore)
	for back := 1; back < utf8.UTFMax && from > 0 && !utf8.RuneStart(line[from]); back++ {
		from--
	}
	shown := text.Clip(string(line[from:min(len(line), from+maxShown+1)]), maxShown)
	if from+len(shown) < len(line) {
		shown += "[…]"
	}
	if from > 0 {
		shown = "[…]" + shown
	}
	return text.Valid(shown)
}
