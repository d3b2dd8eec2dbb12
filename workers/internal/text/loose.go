package text

import (
	"fmt"
	"strings"
)

const (
	blanks = " \t"
	// maxLooseTries bounds the work on text that nearly matches everywhere.
	maxLooseTries = 1000
)

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

// replaceLoose replaces the one match that differs from old only in spaces and tabs.
func replaceLoose(body, view, old, fresh string) (Replaced, error) {
	found, complete := looseMatches(view, old)
	switch {
	case len(found) > 1:
		return Replaced{}, fmt.Errorf("old_string is not in the file, and several places match if white space is set aside\nCopy the text exactly, with neighbouring lines. The places begin at:\n%s", listMatches(view, found))
	case len(found) == 0 || !complete:
		return Replaced{}, fmt.Errorf("old_string is not in the file\nCopy it exactly as read shows it, without the line numbers. %s", nearest(view, old))
	}
	match := found[0]
	lineStart := strings.LastIndexByte(view[:match.from], '\n') + 1
	fresh = adapt(view[match.from:match.to], old, fresh, indentOf(view[lineStart:]))
	body, err := splice(body, found, fresh)
	return Replaced{Body: body, Count: 1, Loose: true}, err
}

// squeeze drops the blanks at both ends of each line and makes other runs of
// them one space. origin has the place in s of each byte that is left.
func squeeze(s string) (squeezed string, origin []int32) {
	out := make([]byte, 0, len(s))
	origin = make([]int32, 0, len(s))
	for i := range len(s) {
		if isBlank(s[i]) {
			continue
		}
		if s[i] != '\n' && len(out) > 0 && out[len(out)-1] != '\n' && isBlank(s[i-1]) {
			out, origin = append(out, ' '), append(origin, int32(i-1))
		}
		out, origin = append(out, s[i]), append(origin, int32(i))
	}
	return string(out), origin
}

// looseMatches finds the first few matches. complete is false if it gave up.
func looseMatches(view, old string) (found []span, complete bool) {
	needle, _ := squeeze(old)
	if strings.TrimSpace(needle) == "" {
		return nil, true
	}
	hay, origin := squeeze(view)
	for at, tries := 0, 0; len(found) < maxListed; at, tries = at+1, tries+1 {
		next := strings.Index(hay[at:], needle)
		if next < 0 || tries == maxLooseTries {
			return found, next < 0
		}
		at += next
		if s, ok := widen(view, old, span{int(origin[at]), int(origin[at+len(needle)-1]) + 1}); ok {
			found = append(found, s)
		}
	}
	return found, true
}

// widen takes in the blanks that old begins or ends with. They never match the middle of a word.
func widen(view, old string, s span) (span, bool) {
	apart := func(at int) bool {
		return at == 0 || at == len(view) || strings.ContainsAny(view[at-1:at+1], blanks+"\n")
	}
	if isBlank(old[0]) {
		if !apart(s.from) {
			return s, false
		}
		s.from = len(strings.TrimRight(view[:s.from], blanks))
	}
	if isBlank(old[len(old)-1]) {
		if !apart(s.to) {
			return s, false
		}
		s.to += len(indentOf(view[s.to:]))
	}
	return s, true
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, blanks))] }

// adapt rewrites fresh with the white space of matched, which has a line for
// each line of old. indent is that of the line in which the match begins.
func adapt(matched, old, fresh, indent string) string {
	theirs, a, b := strings.Split(matched, "\n"), strings.Split(old, "\n"), strings.Split(fresh, "\n")
	// A match that begins with a word leaves its line's indentation where it is.
	bare := !isBlank(old[0])
	var known indents
	for i, line := range a {
		if strings.Trim(line, blanks) != "" && (i > 0 || !bare) {
			known = known.with(indentOf(line), indentOf(theirs[i]))
		}
	}
	if len(known) == 0 {
		known = known.with("", indent)
	}
	var out []string
	at := 0
	for _, h := range compare(a, b) {
		out = append(out, theirs[at:h.a0]...)
		at = h.a1
		for j := h.b0; j < h.b1; j++ {
			line := b[j]
			if line != "" && (j > 0 || !bare) {
				line = known.translate(indentOf(line)) + strings.TrimLeft(line, blanks)
			}
			out = append(out, line)
		}
	}
	return strings.Join(append(out, theirs[at:]...), "\n")
}
