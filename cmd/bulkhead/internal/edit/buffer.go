// Package edit is a text buffer with readline's keys, for the composer and the
// pickers. It does no I/O, keeps whatever bytes it is given, and shows them as text.
package edit

import (
	"strings"
	"unicode"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

const maxUndo = 200

// Buffer is text with a cursor. The zero value is empty.
type Buffer struct {
	state
	undo, redo []state
	killed     string
	last       action
}

type state struct {
	text   string
	cursor int
	typed  int
}

// An action joins one of its own kind before it: as a step to undo, or as killed text.
type action uint8

const (
	other action = iota
	typing
	erasing
	killing
)

// Text is all that the buffer holds.
func (b *Buffer) Text() string { return b.text }

// Cursor is an offset into Text.
func (b *Buffer) Cursor() int { return b.cursor }

// Typed is the start of Text that came from the user's own keys, and not from a paste.
func (b *Buffer) Typed() string { return b.text[:b.typed] }

// Set replaces the text, of which the first bytes count as typed. It can be undone.
func (b *Buffer) Set(text string, typed int) {
	b.change(0, len(b.text), text, false, other)
	b.typed = min(typed, len(text))
}

// Replace puts text in the place of a range, and the cursor after it.
func (b *Buffer) Replace(from, to int, text string, typed bool) {
	b.change(from, to, text, typed, other)
}

// Move puts the cursor at an offset.
func (b *Buffer) Move(to int) { b.cursor, b.last = to, other }

func (b *Buffer) change(from, to int, text string, typed bool, kind action) {
	if from == to && text == "" {
		return
	}
	if kind != b.last || kind == other || kind == killing || text == " " {
		b.undo = append(b.undo[max(0, len(b.undo)-maxUndo):], b.state)
	}
	switch {
	case from > b.typed:
	case typed || text == "":
		b.typed = from + len(text) + max(0, b.typed-to)
	default:
		b.typed = from
	}
	b.text, b.cursor = b.text[:from]+text+b.text[to:], from+len(text)
	b.redo, b.last = nil, kind
}

func (b *Buffer) kill(from, to int) {
	switch cut := b.text[from:to]; {
	case cut == "":
	case b.last != killing:
		b.killed = cut
	case from < b.cursor:
		b.killed = cut + b.killed
	default:
		b.killed += cut
	}
	b.change(from, to, "", false, killing)
}

func (b *Buffer) travel(from, to *[]state) {
	if n := len(*from); n > 0 {
		*to = append(*to, b.state)
		b.state, *from, b.last = (*from)[n-1], (*from)[:n-1], other
	}
}

// Key applies an editing key, and reports whether it is one.
func (b *Buffer) Key(key tea.KeyPressMsg) bool {
	at := b.cursor
	if text := Printed(key); text != "" {
		b.change(at, at, text, true, typing)
		return true
	}
	switch key.Keystroke() {
	case "left", "ctrl+b":
		b.Move(b.before(at))
	case "right", "ctrl+f":
		b.Move(b.after(at))
	case "alt+b", "alt+left", "ctrl+left":
		b.Move(b.wordBefore(inWord))
	case "alt+f", "alt+right", "ctrl+right":
		b.Move(b.wordAfter())
	case "home", "ctrl+a":
		b.Move(b.lineStart(at))
	case "end", "ctrl+e":
		b.Move(b.lineEnd())
	case "ctrl+home", "alt+<":
		b.Move(0)
	case "ctrl+end", "alt+>":
		b.Move(len(b.text))
	case "backspace", "shift+backspace", "ctrl+h":
		b.change(b.before(at), at, "", false, erasing)
	case "delete", "ctrl+d":
		b.change(at, b.after(at), "", false, erasing)
	case "ctrl+w":
		b.kill(b.wordBefore(func(r rune) bool { return !unicode.IsSpace(r) }), at)
	case "alt+backspace", "ctrl+backspace":
		b.kill(b.wordBefore(inWord), at)
	case "alt+d", "alt+delete", "ctrl+delete":
		b.kill(at, b.wordAfter())
	case "ctrl+u":
		b.kill(min(b.lineStart(at), b.before(at)), at)
	case "ctrl+k":
		b.kill(at, max(b.lineEnd(), b.after(at)))
	case "ctrl+y":
		b.Replace(at, at, b.killed, false)
	case "ctrl+t":
		if at == b.lineEnd() {
			at = b.before(at)
		}
		if from, to := b.before(at), b.after(at); at > b.lineStart(at) && b.text[at] != '\n' {
			b.Replace(from, to, b.text[at:to]+b.text[from:at], to <= b.typed)
		}
	case "ctrl+_", "ctrl+/", "ctrl+-", "ctrl+shift+-":
		b.travel(&b.undo, &b.redo)
	case "alt+_", "alt+/", "alt+shift+-":
		b.travel(&b.redo, &b.undo)
	default:
		return false
	}
	return true
}

// Printed is the text that a key types, if any.
func Printed(key tea.KeyPressMsg) string {
	const altGr = tea.ModCtrl | tea.ModAlt
	if held := key.Mod & (altGr | tea.ModSuper | tea.ModMeta); held != 0 && held != altGr {
		return ""
	}
	return key.Text
}

func (b *Buffer) lineStart(at int) int { return strings.LastIndexByte(b.text[:at], '\n') + 1 }

func (b *Buffer) lineEnd() int {
	line, _, _ := strings.Cut(b.text[b.cursor:], "\n")
	return b.cursor + len(line)
}

func (b *Buffer) after(at int) int { return at + len(first(b.text[at:])) }

func (b *Buffer) before(at int) int {
	start := b.lineStart(max(0, at-1))
	for b.after(start) < at {
		start = b.after(start)
	}
	return start
}

func inWord(r rune) bool {
	return unicode.In(r, unicode.L, unicode.N, unicode.M, unicode.Co) || r == '_'
}

func (b *Buffer) wordBefore(in func(rune) bool) int {
	at := len(strings.TrimRightFunc(strings.TrimRightFunc(b.text[:b.cursor], func(r rune) bool { return !in(r) }), in))
	if at == len(b.text) {
		return at
	}
	return b.before(at + 1)
}

func (b *Buffer) wordAfter() int {
	at := len(b.text) - len(strings.TrimLeftFunc(strings.TrimLeftFunc(b.text[b.cursor:], func(r rune) bool { return !inWord(r) }), inWord))
	return b.after(b.before(at))
}

// first is the first character as a reader sees it. A control, a stray byte or a private-use rune stands alone.
func first(text string) string {
	r, size := utf8.DecodeRuneInString(text)
	if size == len(text) || r < utf8.RuneSelf && text[size] < utf8.RuneSelf || alone(r) {
		return text[:size]
	}
	cluster, _ := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
	if at := strings.IndexFunc(cluster, alone); at > 0 {
		return cluster[:at]
	}
	return cluster
}

func alone(r rune) bool { return r == utf8.RuneError || unicode.IsControl(r) || r >= 0xf0000 }
