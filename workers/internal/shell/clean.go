package shell

import (
	"bytes"
	"io"
	"unicode/utf8"
)

const (
	esc = 0x1b
	bel = 0x07
	// longestSequence bounds what a sequence that never ends can swallow.
	longestSequence = 4096
	// longestFrame bounds the unfinished line that is held back.
	longestFrame = 64 << 10
)

type escapeState uint8

const (
	inText    escapeState = iota
	inEscape              // after ESC
	inCharset             // after ESC and an intermediate byte
	inCSI                 // after ESC [
	inString              // in a title, a link or the like
)

// plainText drops a terminal's escape sequences (ECMA-48), however the writes are split.
type plainText struct {
	to     io.Writer
	state  escapeState
	length int
	out    []byte
}

func (t *plainText) Write(p []byte) (int, error) {
	if t.state == inText && bytes.IndexByte(p, esc) < 0 {
		return t.to.Write(p)
	}
	t.out = t.out[:0]
	for _, b := range p {
		t.step(b)
	}
	_, err := t.to.Write(t.out)
	return len(p), err
}

func (t *plainText) step(b byte) {
	t.length++
	switch {
	case b == esc:
		t.state, t.length = inEscape, 0
	case t.state == inText, b == '\n', t.length > longestSequence, t.state != inString && (b < ' ' || b > '~'):
		t.state = inText
		t.out = append(t.out, b)
	case t.state == inString:
		if b == bel {
			t.state = inText
		}
	case t.state == inCSI:
		if b >= '@' {
			t.state = inText
		}
		if b == 'G' && t.length <= len("[1G") { // to the first columns, which spinners use for \r
			t.out = append(t.out, '\r')
		}
	case b < '0':
		t.state = inCharset
	case t.state == inEscape && b == '[':
		t.state = inCSI
	case t.state == inEscape && bytes.IndexByte([]byte("]PX^_"), b) >= 0:
		t.state = inString
	default:
		t.state = inText
	}
}

// lastFrames keeps only the last drawing of a line that is redrawn with carriage
// returns or backspaces. CRLF becomes LF.
type lastFrames struct {
	to interface{ add([]byte) }
	// line is the unfinished line, and returned says that the next text replaces it.
	line     []byte
	returned bool
}

func (f *lastFrames) Write(p []byte) (int, error) {
	size := len(p)
	if !f.returned && bytes.IndexByte(p, '\r') < 0 && bytes.IndexByte(p, '\b') < 0 {
		if whole := bytes.LastIndexByte(p, '\n') + 1; whole > 0 {
			f.flush()
			f.to.add(p[:whole])
			p = p[whole:]
		}
		f.line = append(f.line, p...)
	} else {
		f.redraw(p)
	}
	if len(f.line) > longestFrame {
		f.flush()
	}
	return size, nil
}

func (f *lastFrames) redraw(p []byte) {
	start := 0 // of the last line in f.line, which gathers the finished ones too
	for _, b := range p {
		switch b {
		case '\r':
			f.returned = true
		case '\b':
			_, size := utf8.DecodeLastRune(f.line[start:])
			f.line = f.line[:len(f.line)-size]
		case '\n':
			f.line = append(f.line, b)
			start, f.returned = len(f.line), false
		default:
			if f.returned {
				f.line, f.returned = f.line[:start], false
			}
			f.line = append(f.line, b)
		}
	}
	f.to.add(f.line[:start])
	f.line = f.line[:copy(f.line, f.line[start:])]
}

func (f *lastFrames) flush() {
	f.to.add(f.line)
	f.line = f.line[:0]
}
