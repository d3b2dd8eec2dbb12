package search

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxPattern = 8 << 10
	// maxSteps bounds a pattern's program, which repeats make far larger than its text.
	maxSteps = 20_000
	// briefWork is how many steps times bytes may pass with no look at the time.
	briefWork = 1 << 28
)

// matcher finds the lines that match a pattern. It runs the expression only
// on lines that hold a literal which every match needs.
type matcher struct {
	re      *regexp.Regexp
	steps   int
	finders []finder
}

func compile(pattern string) (*matcher, error) {
	if pattern == "" {
		return nil, errors.New("the pattern is empty\nTo find files by name, use glob.")
	}
	if len(pattern) > maxPattern {
		return nil, fmt.Errorf("the pattern is longer than %d bytes", maxPattern)
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, fmt.Errorf("%w\nThe syntax is RE2, which has no look-around or back-references. Put \\ before any of .()[]{}*+?|^$ to match it as text.", err)
	}
	if spansLines(tree) {
		return nil, errors.New("the pattern has a line break, and grep matches one line at a time\nSearch for one of the lines, and read the file there.")
	}
	if eitherAccent(tree) {
		pattern = tree.String()
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	} else if len(program.Inst) > maxSteps {
		return nil, fmt.Errorf("with its repeats spelled out, the pattern is longer than %d steps\nUse * or + in place of large counts.", maxSteps)
	}
	m := &matcher{steps: len(program.Inst)}
	for _, l := range required(tree).anyOf {
		m.finders = append(m.finders, newFinder(l))
	}
	m.re, err = regexp.Compile(pattern)
	return m, err
}

// eitherAccent lets each literal match with its accents composed or taken apart, and reports whether any has one.
func eitherAccent(re *syntax.Regexp) (changed bool) {
	for _, sub := range re.Sub {
		changed = eitherAccent(sub) || changed
	}
	if re.Op != syntax.OpLiteral {
		return changed
	}
	written := string(re.Rune)
	forms := []*syntax.Regexp{{Op: re.Op, Flags: re.Flags, Rune: []rune(written)}}
	for _, other := range slices.Compact([]string{norm.NFC.String(written), norm.NFD.String(written)}) {
		if utf8.RuneCountInString(other) != len(re.Rune) { // a search for the Kelvin sign is not one for K
			forms = append(forms, &syntax.Regexp{Op: re.Op, Flags: re.Flags, Rune: []rune(other)})
		}
	}
	if len(forms) > 1 {
		*re = syntax.Regexp{Op: syntax.OpAlternate, Sub: forms}
	}
	return len(forms) > 1
}

func spansLines(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpLiteral:
		return slices.Contains(re.Rune, '\n')
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		return slices.ContainsFunc(re.Sub, spansLines)
	}
	return false
}

// clone returns a matcher for another goroutine.
func (m *matcher) clone() *matcher { return &matcher{m.re, m.steps, slices.Clone(m.finders)} }

// lines yields each matching line of a block, without its LF or CRLF, and the place where it starts.
func (m *matcher) lines(ctx context.Context, block []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for i := range m.finders {
			m.finders[i].reset()
		}
		for from := 0; from < len(block) && ctx.Err() == nil; {
			hit := m.candidate(block, from)
			if hit == len(block) {
				return
			}
			start := from + bytes.LastIndexByte(block[from:hit], '\n') + 1
			end := indexFrom(block, hit, '\n')
			line := bytes.TrimSuffix(block[start:end], []byte{'\r'})
			if m.match(ctx, line) && !yield(start, line) {
				return
			}
			from = end + 1
		}
	}
}

// match gives up on a long line when ctx ends.
func (m *matcher) match(ctx context.Context, line []byte) bool {
	if int64(len(line))*int64(m.steps) <= briefWork {
		return m.re.Match(line)
	}
	return m.re.MatchReader(untilDone{ctx, bytes.NewReader(line)}) && ctx.Err() == nil
}

type untilDone struct {
	ctx  context.Context
	from io.RuneReader
}

func (u untilDone) ReadRune() (rune, int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, 0, err
	}
	return u.from.ReadRune()
}

// candidate returns a place in the first line that may match, or len(block).
func (m *matcher) candidate(block []byte, from int) int {
	if len(m.finders) == 0 {
		return from
	}
	first := len(block)
	for i := range m.finders {
		first = min(first, m.finders[i].find(block, from))
	}
	return first
}
