// Package plain is the one way in which a person's file becomes text: read up
// to a limit, and decoded by its byte order mark. It guesses no encoding, and
// trusts nothing that it reads.
package plain

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// ErrNotText is the cause when there is a NUL.
var ErrNotText = errors.New("it is not text, or is UTF-16 with no byte order mark\nSave it as UTF-8.")

// NotUTF8 is the first line that has a byte of another encoding, such as Latin-1.
type NotUTF8 int

func (line NotUTF8) Error() string {
	return fmt.Sprintf("line %d is not UTF-8\nSave it as UTF-8.", int(line))
}

// Text decodes UTF-8, or UTF-16 that has a byte order mark, and returns it with no mark and with LF for CRLF.
// With an error it still returns the text, odd bytes and all, for a caller to which they do no harm.
func Text(raw []byte) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	text := strings.ReplaceAll(OneCR(string(decoded)), "\r\n", "\n")
	if err != nil || strings.Contains(text, "\x00") {
		return text, ErrNotText
	}
	if !utf8.ValidString(text) {
		number := 0
		for line := range strings.Lines(text) {
			if number++; !utf8.ValidString(line) {
				return text, NotUTF8(number)
			}
		}
	}
	return text, nil
}

// Prose is Text for what only a model reads, and understands with a letter missing.
// Bytes that are not UTF-8 become U+FFFD, and the warning says so.
func Prose(raw []byte) (text, warning string, _ error) {
	text, err := Text(raw)
	if line, ok := errors.AsType[NotUTF8](err); ok {
		return strings.ToValidUTF8(text, "\uFFFD"), fmt.Sprintf("line %d is not UTF-8, so the model sees \uFFFD for some letters", int(line)), nil
	} else if err != nil {
		return "", "", err
	}
	return text, "", nil
}

// OneCR makes CRLF of the CR CR LF that a file has once it has been converted twice.
func OneCR(text string) string {
	if !strings.Contains(text, "\r\r\n") {
		return text
	}
	var out strings.Builder
	for line := range strings.Lines(text) {
		if start, ends := strings.CutSuffix(line, "\r\n"); ends {
			line = strings.TrimRight(start, "\r") + "\r\n"
		}
		out.WriteString(line)
	}
	return out.String()
}
