package phrase

import (
	"slices"
	"strings"
)

// A passage ends at the first empty line after enough bytes, and has at most passageBytes unless it is one line.
const enough, passageBytes = 900, 1500

// Passage is some whole lines. The first of a text is number 1.
type Passage struct {
	First, Last int
	Text        string
}

// Split cuts a text into passages, and leaves out the empty lines between them.
func Split(text string) (all []Passage) {
	var p Passage
	start, end, at, n := 0, 0, 0, 0
	flush := func() {
		if p.First > 0 {
			p.Text = strings.TrimSuffix(text[start:end], "\n")
			all, p = append(all, p), Passage{}
		}
	}
	for line := range strings.Lines(text) {
		blank := strings.TrimSpace(line) == ""
		if n++; at+len(line)-start > passageBytes || blank && at-start >= enough {
			flush()
		}
		if !blank && p.First == 0 {
			p.First, start = n, at
		}
		if at += len(line); !blank {
			p.Last, end = n, at
		}
	}
	flush()
	return all
}

// Shared counts how many of a query's terms a text has.
func Shared(text string, query []string) (n int) {
	has := Terms(text)
	for _, term := range query {
		if slices.Contains(has, term) {
			n++
		}
	}
	return n
}

// Best is the first passage with the most of a query's terms, or the zero Passage if none has any.
func Best(passages []Passage, query []string) (best Passage) {
	most := 0
	for _, p := range passages {
		if n := Shared(p.Text, query); n > most {
			best, most = p, n
		}
	}
	return best
}
