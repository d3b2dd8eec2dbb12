package composer

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"bulkhead/workers/catalog/relayed"

	tea "charm.land/bubbletea/v2"
)

const png = "\x89PNG\r\n\x1a\nmade up"

// driver runs a composer's commands at once, as a program would in time.
type driver struct {
	*Model
	t       testing.TB
	home    string
	listing relayed.Listing
	sent    []Submission
	// wanted lists the symbols that were asked for.
	wanted []string
}

func newDriver(t testing.TB) *driver {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME", "DISPLAY", "WAYLAND_DISPLAY", "TMUX", "VISUAL", "EDITOR"} {
		t.Setenv(name, "")
	}
	return open(t, home, t.TempDir())
}

func open(t testing.TB, home, workspace string) *driver {
	d := &driver{Model: New(), t: t, home: home}
	d.run(d.Open(workspace))
	return d
}

func (d *driver) run(cmd tea.Cmd) {
	if cmd == nil {
		return
	}
	switch msg := cmd().(type) {
	case nil:
	case Submission:
		d.sent = append(d.sent, msg)
	case WantSymbols:
		d.wanted = append(d.wanted, msg.Text)
	case WantFiles:
		d.run(d.SetListing(d.listing))
	default:
		if list := reflect.ValueOf(msg); list.Kind() == reflect.Slice { // a batch or a sequence
			for i := range list.Len() {
				d.run(list.Index(i).Interface().(tea.Cmd))
			}
			return
		}
		d.run(d.Update(msg))
	}
}

// press types text, in which <…> is a key's name.
func (d *driver) press(keys string) *driver {
	for i, part := range strings.Split(strings.ReplaceAll(keys, ">", "<"), "<") {
		if i%2 == 1 {
			d.run(d.Update(named(part)))
			continue
		}
		for _, r := range part {
			d.run(d.Update(tea.KeyPressMsg{Code: r, Text: string(r)}))
		}
	}
	return d
}

func named(name string) (key tea.KeyPressMsg) {
	for part := range strings.SplitSeq(name, "+") {
		key.Mod |= map[string]tea.KeyMod{"ctrl": tea.ModCtrl, "alt": tea.ModAlt, "shift": tea.ModShift}[part]
		code, special := map[string]rune{
			"enter": tea.KeyEnter, "tab": tea.KeyTab, "esc": tea.KeyEscape, "up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft,
			"right": tea.KeyRight, "home": tea.KeyHome, "end": tea.KeyEnd, "backspace": tea.KeyBackspace, "delete": tea.KeyDelete,
		}[part]
		if key.Code = code; !special {
			key.Code = rune(part[0])
		}
	}
	return key
}

func (d *driver) drop(text string) *driver {
	d.run(d.Update(tea.PasteMsg{Content: text}))
	return d
}

// expect takes the one submission that was made.
func (d *driver) expect(kind Kind, text string) Submission {
	d.t.Helper()
	if len(d.sent) != 1 || d.sent[0].Kind != kind || d.sent[0].Text != text {
		d.t.Fatalf("want kind %d and %.200q, got %.300v\n%s", kind, text, d.sent, d.screen())
	}
	s := d.sent[0]
	d.sent = nil
	return s
}

func (d *driver) screen() string {
	view, _ := d.View()
	return view
}

func (d *driver) shows(text string) *driver {
	d.t.Helper()
	if !strings.Contains(d.screen(), text) || len(d.sent) > 0 {
		d.t.Fatalf("want %q and nothing sent, got %.300v\n%s", text, d.sent, d.screen())
	}
	return d
}

func write(t testing.TB, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}
