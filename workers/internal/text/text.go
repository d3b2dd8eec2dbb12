// Package text turns a file's bytes into what a model sees, and a model's text
// back into bytes that keep the file's own form. It guesses no encodings: a
// byte order mark selects UTF-16, and all else is bytes. It is pure, and trusts
// none of its input.
package text

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SniffBytes is how much of a file's start decides whether it is binary.
const SniffBytes = 8 << 10

// ErrBinary is the cause when a file is not text.
var ErrBinary = errors.New("it is a binary file, or UTF-16 without a byte order mark")

// Encoding is the byte order mark that a file begins with, if any.
type Encoding string

// The encodings.
const (
	Plain   Encoding = ""
	UTF8BOM Encoding = "\xEF\xBB\xBF"
	UTF16LE Encoding = "\xFF\xFE"
	UTF16BE Encoding = "\xFE\xFF"
)

// Detect finds the encoding from a file's first bytes.
func Detect(start []byte) Encoding {
	for _, e := range [...]Encoding{UTF8BOM, UTF16LE, UTF16BE} {
		if len(start) >= len(e) && string(start[:len(e)]) == string(e) {
			return e
		}
	}
	return Plain
}

// Wide reports whether the encoding is UTF-16.
func (e Encoding) Wide() bool { return e == UTF16LE || e == UTF16BE }

func (e Encoding) utf16() encoding.Encoding {
	if e == UTF16BE {
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
}

// Reader decodes what follows the byte order mark.
func (e Encoding) Reader(rest io.Reader) io.Reader {
	if e.Wide() {
		return transform.NewReader(rest, e.utf16().NewDecoder())
	}
	return rest
}

// Encode is the reverse of Decode.
func (e Encoding) Encode(body string) ([]byte, error) {
	var err error
	if e.Wide() {
		body, err = e.utf16().NewEncoder().String(body)
	}
	return append([]byte(e), body...), err
}

// Decode returns a file's body: its bytes without the byte order mark, and in
// UTF-8 if they were UTF-16. Line endings and invalid bytes stay.
func Decode(raw []byte) (string, Encoding, error) {
	e := Detect(raw)
	body := raw[len(e):]
	if e.Wide() {
		var err error
		if body, err = e.utf16().NewDecoder().Bytes(body); err != nil {
			return "", e, err
		}
	}
	if Binary(body) {
		return "", e, ErrBinary
	}
	return string(body), e, nil
}

// Binary judges a file by the start of its body.
func Binary(start []byte) bool {
	return bytes.IndexByte(start[:min(len(start), SniffBytes)], 0) >= 0
}

// View is a body as the model sees it: CRLF is LF, and each invalid byte is U+FFFD.
func View(body string) string { return Valid(strings.ReplaceAll(body, "\r\n", "\n")) }

// Valid replaces each byte that is not UTF-8 with U+FFFD.
func Valid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	// Map decodes each invalid byte as U+FFFD, and writes that.
	return strings.Map(func(r rune) rune { return r }, s)
}

// Shorten is Clip, with an ellipsis after what it has cut.
func Shorten(s string, n int) string {
	if len(s) > n {
		return Clip(s, n) + "…"
	}
	return s
}

// Clip returns at most n bytes from the start of s, without splitting a character.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for back := 1; back < utf8.UTFMax && n > 0 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n]
}

// cursor finds the place in a body of a place in its View. It only moves on.
type cursor struct {
	body      string
	at, shown int
}

func (c *cursor) seek(shown int) int {
	for c.shown < shown {
		r, size := utf8.DecodeRuneInString(c.body[c.at:])
		if r == '\r' && strings.HasPrefix(c.body[c.at:], "\r\n") {
			size = 2
		}
		c.at += size
		c.shown += utf8.RuneLen(r)
	}
	return c.at
}
