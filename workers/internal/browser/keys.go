package browser

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
)

const maxKeys = 200

// The protocol's bits for modifiers.
const alt, ctrl, meta, shift = 1, 2, 4, 8

// key is one as the DOM knows it: its value, its place on a US keyboard, and its old number.
type key struct {
	value, code string
	number      int64
}

func named(name string) (key, bool) {
	numbers := map[string]int64{"Backspace": 8, "Tab": 9, "Enter": 13, "Escape": 27, "PageUp": 33, "PageDown": 34, "End": 35, "Home": 36,
		"ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39, "ArrowDown": 40, "Insert": 45, "Delete": 46}
	for n := range 12 {
		numbers["F"+strconv.Itoa(n+1)] = int64(112 + n)
	}
	for value, number := range numbers {
		if strings.EqualFold(name, value) || strings.EqualFold("Arrow"+name, value) {
			return key{value, value, number}, true
		}
	}
	r, size := utf8.DecodeRuneInString(name)
	switch upper := unicode.ToUpper(r); {
	case name == " " || strings.EqualFold(name, "space"):
		return key{" ", "Space", ' '}, true
	case size != len(name) || r == utf8.RuneError || unicode.IsControl(r):
		return key{}, false
	case upper >= 'A' && upper <= 'Z':
		return key{name, "Key" + string(upper), int64(upper)}, true
	case r >= '0' && r <= '9':
		return key{name, "Digit" + name, int64(r)}, true
	}
	return key{value: name}, true
}

// parseKeys reads such as enter, a and ctrl+shift+z into the events of pressing them.
func parseKeys(names []string) (events []input.DispatchKeyEventParams, err error) {
	if len(names) > maxKeys {
		return nil, fmt.Errorf("one call may press at most %d keys", maxKeys)
	}
	modifiers := map[string]int64{"alt": alt, "ctrl": ctrl, "control": ctrl, "meta": meta, "shift": shift}
	for _, written := range names {
		name, event := written, input.DispatchKeyEventParams{Type: "rawKeyDown"}
		for {
			first, rest, found := strings.Cut(name, "+")
			bit := modifiers[strings.ToLower(first)]
			if !found || bit == 0 {
				break
			}
			name, event.Modifiers = rest, event.Modifiers|bit
		}
		k, ok := named(name)
		if !ok {
			return nil, fmt.Errorf("there is no key %.40q\nKeys are enter, escape, tab, backspace, delete, insert, space, up, down, left, right, "+
				"home, end, pageup, pagedown, f1 to f12 or one character, each perhaps after ctrl+, alt+, shift+ or meta+.", written)
		}
		event.Key, event.Code, event.WindowsVirtualKeyCode = k.value, k.code, k.number
		prints := utf8.RuneCountInString(k.value) == 1
		if prints && event.Modifiers&shift != 0 {
			event.Key = strings.ToUpper(k.value)
		}
		if event.Modifiers&^shift == 0 && prints {
			event.Type, event.Text = "keyDown", event.Key
		} else if event.Modifiers&^shift == 0 && k.value == "Enter" {
			event.Type, event.Text = "keyDown", "\r"
		}
		events = append(events, event)
	}
	return events, nil
}

func (t *tab) press(ctx context.Context, keys []input.DispatchKeyEventParams) error {
	for _, event := range keys {
		if err := tell(ctx, t.session, input.DispatchKeyEvent, event); err != nil {
			return err
		}
		event.Type, event.Text = "keyUp", ""
		if err := tell(ctx, t.session, input.DispatchKeyEvent, event); err != nil {
			return err
		}
	}
	return nil
}
