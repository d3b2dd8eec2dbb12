package screen

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/charmbracelet/x/vt"
)

// Key is one press, with its modifiers.
type Key struct{ event vt.KeyPressEvent }

// IsEscape reports whether a program could take this key for the start of the next one.
func (k Key) IsEscape() bool { return k.event.Code == vt.KeyEscape }

// ParseKey reads a name such as "enter", "ctrl+c" or "alt+left", in any letter case.
func ParseKey(name string) (Key, error) {
	modifiers := map[string]vt.KeyMod{"ctrl": vt.ModCtrl, "control": vt.ModCtrl, "c": vt.ModCtrl, "alt": vt.ModAlt, "meta": vt.ModAlt, "m": vt.ModAlt, "shift": vt.ModShift}
	var event vt.KeyPressEvent
	rest := name
	for {
		at := strings.IndexAny(rest, "+-")
		if at < 0 || modifiers[strings.ToLower(rest[:at])] == 0 {
			break
		}
		event.Mod |= modifiers[strings.ToLower(rest[:at])]
		rest = rest[at+1:]
	}
	char, size := utf8.DecodeRuneInString(rest)
	if event.Code = named(strings.ToLower(rest)); event.Code != 0 {
		return Key{event}, nil
	}
	switch {
	case size == 0 || size != len(rest) || !unicode.IsPrint(char):
		return Key{}, fmt.Errorf("there is no key named %.40q\nUse a name such as enter, escape, up, pagedown, f5 or ctrl+c, and put words in text.", name)
	case event.Mod&vt.ModCtrl != 0:
		if char = unicode.ToLower(char); !strings.ContainsRune(`abcdefghijklmnopqrstuvwxyz[\]^_ `, char) {
			return Key{}, fmt.Errorf("a terminal has no key %.40q", name)
		}
	case event.Mod&vt.ModShift != 0:
		char, event.Mod = unicode.ToUpper(char), event.Mod&^vt.ModShift
	}
	event.Code = char
	return Key{event}, nil
}

func named(name string) rune {
	if digits, ok := strings.CutPrefix(name, "f"); ok {
		if n, err := strconv.Atoi(digits); err == nil && n >= 1 && n <= 12 {
			return vt.KeyF1 + rune(n-1)
		}
	}
	return map[string]rune{
		"enter": vt.KeyEnter, "return": vt.KeyEnter, "escape": vt.KeyEscape, "esc": vt.KeyEscape, "tab": vt.KeyTab, "space": vt.KeySpace,
		"backspace": vt.KeyBackspace, "delete": vt.KeyDelete, "insert": vt.KeyInsert, "home": vt.KeyHome, "end": vt.KeyEnd,
		"up": vt.KeyUp, "down": vt.KeyDown, "left": vt.KeyLeft, "right": vt.KeyRight, "pageup": vt.KeyPgUp, "pagedown": vt.KeyPgDown,
	}[name]
}
