// Package theme gives colours their fixed meanings. It paints whatever it is
// handed, so text must be made safe first. No meaning rests on colour alone:
// whoever paints something also marks it with a sign or a word.
package theme

import (
	"fmt"
	"math/bits"
	"strings"
)

// Role is what a piece of text means. Roles combine with |, and the later colour wins.
type Role uint32

// Plain is the terminal's own text.
const Plain Role = 0

// The roles.
const (
	Strong Role = 1 << iota
	Italic
	Struck
	Underlined
	Quiet   // of little weight
	Accent  // the user's own, and what is going on
	Good    // done, or allowed
	Caution // needs a look or an answer
	Bad     // failed, or refused
	Code
	Keyword
	Name
	Literal
	Number
	Comment
	Added
	Removed
	AddedWord
	RemovedWord
)

// Theme is a look. The zero value writes no escape sequence.
type Theme struct {
	Name string
	// Minimal leaves out the banner, the output of calls that went well, and the status bar's lesser parts.
	Minimal bool
	// Accessible has words in place of signs, and no drawing or animation.
	Accessible bool

	palette palette
}

// palette has the SGR parameters of each role, in their order.
type palette [19]string

// Auto is the name that picks dark or light to suit the terminal.
const Auto = "auto"

// Names lists what Named takes.
func Names() []string { return []string{Auto, "dark", "light", "ansi", "minimal", "no-color"} }

// Named returns a theme. Auto and "" give "ansi", which suits any background;
// a caller that knows the background uses ForBackground for them.
func Named(name string) (Theme, error) {
	t := Theme{Name: strings.ToLower(strings.TrimSpace(name))}
	switch t.Name {
	case "dark":
		t.palette = palette{"1", "3", "9", "4", "38;5;245", "38;5;75", "38;5;114", "38;5;221", "38;5;203",
			"38;5;116", "38;5;176", "38;5;111", "38;5;150", "38;5;215", "38;5;245",
			"38;5;114", "38;5;210", "4;38;5;194;48;5;22", "4;38;5;224;48;5;88"}
	case "light":
		t.palette = palette{"1", "3", "9", "4", "38;5;242", "38;5;25", "38;5;28", "38;5;130", "38;5;160",
			"38;5;23", "38;5;90", "38;5;25", "38;5;28", "38;5;130", "38;5;242",
			"38;5;28", "38;5;124", "4;38;5;22;48;5;157", "4;38;5;88;48;5;224"}
	case "ansi", Auto, "":
		t.Name = "ansi"
		t.palette = palette{"1", "3", "9", "4", "2", "36", "32", "33", "31",
			"36", "35", "36", "32", "33", "2", "32", "31", "7;32", "7;31"}
	case "minimal":
		t.Minimal = true
		t.palette = palette{"1", "3", "9", "4", "2", "", "", "33", "31",
			"", "", "", "", "", "2", "32", "31", "4;32", "4;31"}
	case "no-color", "no-colour", "none":
		t.Name = "no-color"
	default:
		return Theme{}, fmt.Errorf("there is no theme %q\nThe themes are %s.", name, strings.Join(Names(), ", "))
	}
	return t, nil
}

// ForBackground is the dark or the light theme.
func ForBackground(dark bool) Theme {
	name := "light"
	if dark {
		name = "dark"
	}
	t, _ := Named(name)
	return t
}

// Accessible is the theme for screen readers.
func Accessible() Theme { return Theme{Name: "accessible", Accessible: true} }

// WithoutColor is the same layout with no escape sequence, for NO_COLOR.
func (t Theme) WithoutColor() Theme {
	t.palette = palette{}
	return t
}

// Shows reports whether text in this role looks different from plain text.
func (t Theme) Shows(role Role) bool { return t.parameters(role) != "" }

// Paint styles safe text that is on one line.
func (t Theme) Paint(role Role, text string) string {
	if parameters := t.parameters(role); parameters != "" && text != "" {
		return "\x1b[" + parameters + "m" + text + "\x1b[m"
	}
	return text
}

func (t Theme) parameters(role Role) (all string) {
	for rest := uint32(role) & (1<<len(t.palette) - 1); rest != 0; rest &= rest - 1 {
		if one := t.palette[bits.TrailingZeros32(rest)]; one != "" {
			all += ";" + one
		}
	}
	return strings.TrimPrefix(all, ";")
}

// Mark is the sign, or in an accessible theme the words that stand for it.
func (t Theme) Mark(sign, words string) string {
	if t.Accessible {
		return words
	}
	return sign
}
