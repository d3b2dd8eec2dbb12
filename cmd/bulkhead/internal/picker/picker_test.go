package picker

import (
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"pgregory.net/rapid"

	"bulkhead/cmd/bulkhead/internal/slash"
)

func typeIn(update func(tea.Msg) Outcome, text string) (outcome Outcome) {
	for _, r := range text {
		outcome = update(tea.KeyPressMsg{Code: r, Text: string(r)})
	}
	return outcome
}

var enter, down = tea.KeyPressMsg{Code: tea.KeyEnter}, tea.KeyPressMsg{Code: tea.KeyDown}

func TestMatchOrder(t *testing.T) {
	index := NewIndex([]string{"m/a/i/n", "main/x.go", "src/domain.go", "src/Main.go", "other", "my_app_in.go", "main", "Übung"})
	for query, want := range map[string][]int{"main": {6, 3, 2, 1, 5, 0}, "go src": {3, 2}, "üb": {7}, "ün": {7}, "zz": nil, "": {0, 1, 2, 3, 4, 5}} {
		if got := index.Match(query, 6); !slices.Equal(got, want) {
			t.Errorf("%q: %v", query, got)
		}
	}
}

func TestALimitOnlyCutsTheList(t *testing.T) {
	text := rapid.StringOfN(rapid.RuneFrom([]rune("abÄä/_ ")), 0, 8, -1)
	rapid.Check(t, func(t *rapid.T) {
		index, query := NewIndex(rapid.SliceOfN(text, 10, 60).Draw(t, "names")), text.Draw(t, "query")
		if all, best := index.Match(query, 100), index.Match(query, 2); !slices.Equal(best, all[:min(2, len(all))]) {
			t.Fatal(best, all)
		}
	})
}

func TestPickerNarrows(t *testing.T) {
	p := New("Which\x1b[2J?", []slash.Choice{{Label: "oak", Detail: "not an elm"}, {Label: "ash\n"}, {Label: "日本 elm", Detail: "tall"}})
	typeIn(p.Update, "elm")
	view, cursor := p.View(36, 10, Styles{})
	if view != "Which\\x1b[2J?\n? elm\n> 日本 elm  tall\n  oak       not an elm\n  2 of 3. Enter picks, Esc leaves" || cursor.X != 5 || cursor.Y != 1 {
		t.Errorf("%s\n%v", view, cursor.Position)
	}
	if p.Update(down); p.Update(enter) != Done || p.Index() != 0 {
		t.Error(p.Index())
	}
	if typeIn(p.Update, "zz"); p.Update(enter) != Open || p.Update(tea.KeyPressMsg{Code: tea.KeyEscape}) != Canceled {
		t.Error("with no match, Enter must wait and Esc must leave")
	}
	if empty := New("None", nil); empty.Update(down) != Open || empty.Update(enter) != Open {
		t.Error("something was picked from nothing")
	}
}

func TestOneKeyPicksAndAPasteDoesNot(t *testing.T) {
	p := New("Sure?", []slash.Choice{{Label: "No", Key: 'n'}, {Label: "Yes", Key: 'y'}})
	if p.Update(tea.PasteMsg{Content: "y\n"}) != Open || typeIn(p.Update, "x") != Open || typeIn(p.Update, "Y") != Done || p.Index() != 1 {
		t.Error(p.View(40, 10, Styles{}))
	}
}

func TestInput(t *testing.T) {
	in := NewInput("Name")
	if in.Update(tea.PasteMsg{Content: "a\r\nb\n"}) != Open || in.Update(tea.PasteMsg{Content: strings.Repeat("x", maxLine)}) != Open {
		t.Fatal("a paste ended it")
	}
	if view, _ := in.View(40, Styles{}); !strings.Contains(view, "too long") || typeIn(in.Update, "c") != Open || in.Update(enter) != Done || in.Text() != "a bc" {
		t.Error(view, in.Text())
	}
}
