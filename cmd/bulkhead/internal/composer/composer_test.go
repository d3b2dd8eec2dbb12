package composer

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"bulkhead/supervisor/api"
)

func TestEditing(t *testing.T) {
	for keys, want := range map[string]string{
		`a<ctrl+j>b<shift+enter>c<alt+enter>d\<enter>e`: "a\nb\nc\nd\ne",
		`C:\<end>`:                            `C:\`,
		"one two<ctrl+w>2<ctrl+a>0 ":          "0 one 2",
		"a b c<ctrl+w><ctrl+w><home><ctrl+y>": "b ca ",
		"src/main.go<alt+backspace>rs":        "src/main.rs",
		"oak elm<home><alt+f><ctrl+k>!":       "oak!",
		"oak elm<alt+b><ctrl+u>":              "elm",
		"oak elm<home><alt+d><ctrl+d>":        "elm",
		"oka<ctrl+t>":                         "oak",
		"oak elm<ctrl+_>":                     "oak",
		"oak elm<ctrl+u><ctrl+_>":             "oak elm",
		"oak elm<ctrl+_><alt+/>":              "oak elm",
		"a👨‍👩‍👧🇳🇴e\u0301<backspace><backspace><left>b":        "ab👨‍👩‍👧",
		"abcd<ctrl+j>x<ctrl+j>日本語<left><up><up>|<down><down>": "abcd|\nx\n日本語",
		"日本語<ctrl+j>ab<up>|":                                  "日|本語\nab",
	} {
		t.Run(keys, func(t *testing.T) { newDriver(t).press(keys+"<enter>").expect(Prompt, want) })
	}
}

func TestKinds(t *testing.T) {
	d := newDriver(t)
	d.press("!ls -l").shows("in the sandbox").press("<enter>").expect(Shell, "ls -l")
	d.press("!! make").shows("NO sandbox").press("<enter>").expect(Outside, "make")
	d.press("/model x<enter>").expect(Slash, "/model x")
	d.press("/mdoel x<enter>").expect(Slash, "/mdoel x")
	for _, prompt := range []string{"/etc/hosts is wrong", "/tmp is full", "/tmp", "/orders returns 500", " /exit", " !ls", "// a comment", "/* and */"} {
		d.press(prompt+"<enter>").expect(Prompt, prompt)
	}
	d.press("<enter>  <enter><ctrl+u>!<enter>!<enter>").shows("> !!")
}

func TestAPasteIsNeverACommand(t *testing.T) {
	d := newDriver(t)
	for _, text := range []string{"!ls", "!!ls\n", "/exit", "/exit\n", `ends in \`} {
		d.drop(text).shows(text[:3]).press("<enter>").expect(Prompt, text)
		d.press("x").drop(text).press("<ctrl+home><delete><enter>").expect(Prompt, text)
		d.press("<up><enter>").expect(Prompt, text)
		open(t, d.home, d.workspace).press("<up><enter>").expect(Prompt, text)
	}
	d.drop("!!ls").press("<ctrl+u><ctrl+y><enter>").expect(Prompt, "!!ls")
	d.drop("!!ls").press("<ctrl+u><ctrl+_><enter>").expect(Prompt, "!!ls")
	s := d.press("!").drop("!ls").press("<enter>").expect(Shell, "!ls")
	d.press("<up><enter>").expect(Shell, "!ls")
	d.Restore(s)
	d.press("<enter>").expect(Shell, "!ls")
	d.press("!!").drop("ls").press("<enter>").expect(Outside, "ls")
	d.press("<up><enter>").expect(Outside, "ls")
	d.drop("ls").press("<home>!<enter>").expect(Shell, "ls")
}

func TestLargePastes(t *testing.T) {
	d := newDriver(t)
	log := strings.Repeat("\tline \x1b[31m\x00\xff \U00100000 \r\n", 500)
	s := d.press("see ").drop(log).press("ok").shows("> see [Paste 1: 500 lines]ok").press("<enter>").expect(Prompt, "see "+strings.ReplaceAll(log, "\r", "")+"ok")
	if s.Shown != "see [Paste 1: 500 lines]ok" {
		t.Error(s.Shown)
	}
	d.drop(log).press("<backspace>a").drop("\U00100000\rb").press("<enter>").expect(Prompt, "a\U00100000\nb")
	full := strings.Repeat("x", api.MaxPrompt)
	d.press("a").drop(full).shows("nothing was pasted").press("<backspace>").drop(full).press("b<enter>").shows("at most 2 MiB")
	d.press("<backspace><enter>").expect(Prompt, full)
	d.press("<up>").shows("[Paste").press("<enter>").expect(Prompt, full)
}

func TestPalette(t *testing.T) {
	d := newDriver(t)
	write(t, d.home, ".config/bulkhead/commands/ship.md", "Ship it")
	d.listing.Commands = map[string]string{"audit": "Audit \x1b[2J it", "exit": "Stay"}
	d.press("/").shows("> /help").press("sh").shows("/ship  (yours) Ship it").press("<tab>").shows("/ship [TEXT]").press("now<enter>").expect(Slash, "/ship now")
	d.press("/aud").shows(`(project) Audit \x1b[2J it`).press("<enter>").expect(Slash, "/audit")
	d.press("/exit").shows("Leave Bulkhead").press("<enter>").expect(Slash, "/exit")
	d.press("/auto<enter>").expect(Slash, "/autonomy")
	d.press("/<down><enter>").expect(Slash, "/new")
	if d.press("/he"); !d.Modal() || d.press("<esc>").Modal() {
		t.Error("Esc does not close the list")
	}
	d.press("<enter>").expect(Slash, "/he")
}

func TestWrapsAndScrolls(t *testing.T) {
	d := newDriver(t)
	d.SetSize(14, 3)
	view, cursor := d.press("wide 日本語 and 👍🏽 too").View()
	if view != "> wide 日本語 \n  and 👍🏽 too" || cursor.X != 12 || cursor.Y != 1 {
		t.Errorf("%q, %v", view, cursor.Position)
	}
	if view := d.press("<ctrl+j>3<ctrl+j>4<ctrl+j>5").screen(); view != "↑ 3\n  4\n  5" {
		t.Errorf("%q", view)
	}
}

func TestAnyInputFitsAndStaysText(t *testing.T) {
	base := newDriver(t)
	keys := strings.Fields("up down left right home end backspace delete tab esc ctrl+j ctrl+w ctrl+u ctrl+k ctrl+y ctrl+t ctrl+r ctrl+s ctrl+_ alt+/ alt+b alt+f alt+d")
	pieces := []string{"a", " ", "/", "!", "@", `"`, "日", "👨‍👩‍👧", "\u0301", "\u200d", "\u202e", "\x1b[2J", "\t", "\n", "\xff", "\U00100000", "word word word "}
	rapid.Check(t, func(t *rapid.T) {
		d := &driver{Model: New(), t: base.t}
		d.listing.Paths = []string{"a\x1b[2J\n.go", "a b/", "日本/a.txt"}
		d.history.entries = []entry{{Text: "a\x1b[2J\tb\n日"}, {Text: "!!a", Command: true}}
		for range rapid.IntRange(1, 40).Draw(t, "steps") {
			width, height := rapid.IntRange(6, 50).Draw(t, "width"), rapid.IntRange(1, 12).Draw(t, "height")
			d.SetSize(width, height)
			switch piece := rapid.SampledFrom(pieces).Draw(t, "piece"); rapid.IntRange(0, 2).Draw(t, "how") {
			case 0:
				d.drop(piece)
			case 1:
				d.run(d.Update(tea.KeyPressMsg{Text: piece}))
			default:
				d.press("<" + rapid.SampledFrom(keys).Draw(t, "key") + ">")
			}
			view, cursor := d.View()
			lines := strings.Split(view, "\n")
			for _, line := range lines {
				if ansi.StringWidth(line) > width || strings.ContainsFunc(line, func(r rune) bool { return unicode.IsControl(r) || r == '\u202e' }) {
					t.Fatalf("%q in %d columns", line, width)
				}
			}
			if len(lines) > height || cursor.Y < 0 || cursor.Y >= len(lines) || cursor.X >= width {
				t.Fatalf("%q in %d by %d, with the cursor at %v", view, width, height, cursor.Position)
			}
		}
	})
}

func FuzzPasteIsSentWhole(f *testing.F) {
	f.Add("!!a\r\n@\"b c\" \U00100001\xf4\x80")
	f.Fuzz(func(t *testing.T, text string) {
		m := New()
		m.Update(tea.PasteMsg{Content: text})
		m.View()
		if got := m.unfold(fold.sent); got != unixLines(text) || m.marked() != Prompt {
			t.Errorf("%q, kind %d", got, m.marked())
		}
		dropped(text)
		parseHistory([]byte(text))
		findMentions(text, []string{text})
		if found := findMentions("see "+spell(text)+" too", nil); !strings.ContainsFunc(text, isFold) && (len(found) != 1 || found[0].path != text) {
			t.Errorf("%s is read as %+v", spell(text), found)
		}
	})
}

func BenchmarkKeyAmong100000Paths(b *testing.B) {
	d := newDriver(b)
	for i := range 100_000 {
		d.listing.Paths = append(d.listing.Paths, fmt.Sprintf("services/team%d/internal/handlers/request_handler_%d.go", i%300, i))
	}
	d.press("@srhand")
	for b.Loop() {
		d.press("l").View()
		d.press("<backspace>").View()
	}
	b.ReportMetric(float64(b.Elapsed().Microseconds())/2000/float64(b.N), "ms/key")
}
