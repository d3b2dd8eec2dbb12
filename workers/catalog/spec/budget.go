package spec

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Keep is the part of a long output that stays.
type Keep uint8

// The parts that can stay.
const (
	Head Keep = iota
	Tail
	BothEnds
)

// Budget is how much of a tool's output reaches the model.
type Budget struct {
	Bytes int
	Keep  Keep
}

// noteRoom is set aside for the note that marks a cut.
const noteRoom = 48

// Cut returns text as valid UTF-8 of at most b.Bytes, marking what it left out.
// It never splits a character, and cutting twice changes nothing more.
func (b Budget) Cut(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if len(text) <= b.Bytes {
		return text
	}
	room := max(0, b.Bytes-noteRoom)
	var head, tail int
	switch b.Keep {
	case Head:
		head = room
	case Tail:
		tail = room
	case BothEnds:
		head, tail = room/2, room/2
	}
	from, to := head, len(text)-tail
	for from > 0 && !utf8.RuneStart(text[from]) {
		from--
	}
	for to < len(text) && !utf8.RuneStart(text[to]) {
		to++
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", text[:from], to-from, text[to:])
}
