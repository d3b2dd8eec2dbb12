package lsp

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"bulkhead/workers/internal/lsp/internal/client"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
)

const (
	maxFile      = 4 << 20
	maxName      = 1000
	maxShownLine = 200
)

var errSymbol = fmt.Errorf("symbol must have from 1 to %d bytes\nGive a name such as Parse.", maxName)

// file is a text file as it stood.
type file struct {
	path, shown string
	raw         []byte
	// body is what the server is given: it has the file's own line ends, and no byte order mark.
	body   string
	marked bool
	// starts has the offset of each line.
	starts []int
}

func load(granted scope.Scope, path string) (*file, error) {
	if path == "" {
		return nil, errors.New("this operation needs a path")
	}
	place, err := granted.ForRead(path)
	if err != nil {
		return nil, err
	}
	defer place.Close()
	opened, err := place.Open(os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	raw, err := io.ReadAll(io.LimitReader(opened, maxFile+1))
	if err != nil {
		return nil, place.Fail(err)
	} else if len(raw) > maxFile {
		return nil, place.Fail(fmt.Errorf("it is over the limit of %d MiB", maxFile>>20))
	}
	body, encoding, err := text.Decode(raw)
	if err != nil {
		return nil, place.Fail(err)
	}
	f := newFile(body)
	f.path, f.shown, f.raw, f.marked = place.Path, place.Shown, raw, encoding != text.Plain
	return f, nil
}

func newFile(body string) *file {
	f := &file{body: body, starts: []int{0}}
	for at := 0; ; {
		n := strings.IndexByte(body[at:], '\n')
		if n < 0 {
			return f
		}
		at += n + 1
		f.starts = append(f.starts, at)
	}
}

// unbarred is for what only a server is told, which can read those files anyway.
func (j *job) unbarred() scope.Scope {
	all := j.granted
	all.Barred = nil
	return all
}

func (f *file) hash() string { return fmt.Sprintf("%x", sha256.Sum256(f.raw)) }

// line counts from 0, and has no ending. It is empty outside the file.
func (f *file) line(n int) string {
	if n < 0 || n >= len(f.starts) {
		return ""
	}
	line, _, _ := strings.Cut(f.body[f.starts[n]:], "\n")
	return strings.TrimSuffix(line, "\r")
}

// quote is a line as the model is shown it.
func (f *file) quote(n int) string { return client.Plain(strings.TrimSpace(f.line(n)), maxShownLine) }

// width is how far a server counts for a character. An invalid byte is sent as U+FFFD, and so counts as one.
func width(r rune, runes bool) int {
	if runes {
		return 1
	}
	return utf16.RuneLen(r)
}

// position is that of a byte of a line.
func (f *file) position(line, at int, runes bool) client.Position {
	p := client.Position{Line: line}
	for _, r := range f.line(line)[:at] {
		p.Character += width(r, runes)
	}
	return p
}

// offset is the reverse, in the body. As the protocol says, a position past the end of a line or of the file means that end.
func (f *file) offset(p client.Position, runes bool) int {
	if p.Line < 0 {
		return 0
	} else if p.Line >= len(f.starts) {
		return len(f.body)
	}
	line := f.line(p.Line)
	for at, r := range line {
		if p.Character <= 0 {
			return f.starts[p.Line] + at
		}
		p.Character -= width(r, runes)
	}
	return f.starts[p.Line] + len(line)
}

// address is how a model names a symbol, as it cannot count columns.
type address struct {
	path       string
	line       int
	symbol     string
	occurrence int
}

func inName(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

// lastName is Close for Server.Close(). A symbol with no name in it, such as an operator, is returned whole.
func lastName(symbol string) string {
	trimmed := strings.TrimRightFunc(symbol, func(r rune) bool { return !inName(r) })
	if trimmed == "" {
		return symbol
	}
	return trimmed[len(strings.TrimRightFunc(trimmed, inName)):]
}

// occurrences finds a text where it is not part of a longer name.
func occurrences(line, symbol string) (found []int) {
	first, _ := utf8.DecodeRuneInString(symbol)
	last, _ := utf8.DecodeLastRuneInString(symbol)
	for at := 0; at <= len(line); at++ {
		n := strings.Index(line[at:], symbol)
		if n < 0 {
			break
		}
		at += n
		before, _ := utf8.DecodeLastRuneInString(line[:at])
		after, _ := utf8.DecodeRuneInString(line[at+len(symbol):])
		if (!inName(first) || !inName(before)) && (!inName(last) || !inName(after)) {
			found = append(found, at)
		}
	}
	return found
}

// spot finds a symbol's last name on its line: after its qualifiers if the line has them, or else alone.
func (f *file) spot(a address, runes bool) (client.Spot, error) {
	if a.symbol == "" || len(a.symbol) > maxName {
		return client.Spot{}, errSymbol
	}
	line, name := f.line(a.line-1), lastName(a.symbol)
	found, lead := occurrences(line, a.symbol), strings.LastIndex(a.symbol, name)
	if found == nil {
		found, lead = occurrences(line, name), 0
	}
	if nth := max(a.occurrence, 1); nth <= len(found) {
		return client.Spot{Path: f.path, Position: f.position(a.line-1, found[nth-1]+lead, runes)}, nil
	} else if found != nil {
		return client.Spot{}, fmt.Errorf("line %d of %s has %s only %d times", a.line, f.shown, scope.Quote(name), len(found))
	}
	var elsewhere []string
	for n := 0; n < len(f.starts) && len(elsewhere) < 10; n++ {
		if occurrences(f.line(n), name) != nil {
			elsewhere = append(elsewhere, strconv.Itoa(n+1))
		}
	}
	hint := "No line of that file has it."
	if elsewhere != nil {
		hint = "Lines that have it: " + strings.Join(elsewhere, ", ") + "."
	}
	return client.Spot{}, fmt.Errorf("%s is not on line %d of %s\n%s", scope.Quote(name), a.line, f.shown, hint)
}
