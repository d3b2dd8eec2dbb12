package picker

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/edit"
	"bulkhead/cmd/bulkhead/internal/slash"
)

const maxRows = 10

// Picker asks for one of some choices. Typing narrows them, unless any has a key of its own.
type Picker struct {
	query           Input
	choices         []slash.Choice
	labels, details Index
	keyed           bool
	matches         []int
	selected        int
}

// New returns a picker with its first choice selected.
func New(title string, choices []slash.Choice) *Picker {
	p := &Picker{query: Input{question: title}, choices: choices}
	var labels, details []string
	for _, c := range choices {
		labels, details = append(labels, c.Label), append(details, c.Label+" "+c.Detail)
		p.keyed = p.keyed || c.Key != 0
	}
	p.labels, p.details = NewIndex(labels), NewIndex(details)
	p.narrow()
	return p
}

// Index is the position of the choice that was made, once Update has returned Done.
func (p *Picker) Index() int { return p.matches[p.selected] }

func (p *Picker) narrow() {
	p.matches, p.selected = p.labels.Match(p.query.Text(), len(p.choices)), 0
	listed := make([]bool, len(p.choices))
	for _, i := range p.matches {
		listed[i] = true
	}
	p.matches = append(p.matches, slices.DeleteFunc(p.details.Match(p.query.Text(), len(p.choices)), func(i int) bool { return listed[i] })...)
}

// Update takes keys and pastes. A paste never makes a choice.
func (p *Picker) Update(msg tea.Msg) Outcome {
	if key, ok := msg.(tea.KeyPressMsg); ok && len(p.matches) > 0 {
		n := len(p.matches)
		switch stroke := key.Keystroke(); {
		case Step(stroke) != 0:
			p.selected = (p.selected + Step(stroke) + n) % n
		case stroke == "tab":
			p.selected = (p.selected + 1) % n
		case stroke == "pgup":
			p.selected = max(0, p.selected-maxRows)
		case stroke == "pgdown":
			p.selected = min(n-1, p.selected+maxRows)
		}
		if at := slices.IndexFunc(p.choices, func(c slash.Choice) bool {
			return c.Key != 0 && strings.EqualFold(string(c.Key), edit.Printed(key))
		}); at >= 0 {
			p.selected = at
			return Done
		}
	}
	before := p.query.Text()
	outcome := p.query.Update(msg)
	switch {
	case p.keyed:
		p.query.buffer = edit.Buffer{}
	case p.query.Text() != before:
		p.narrow()
	}
	if outcome == Done && len(p.matches) == 0 {
		return Open
	}
	return outcome
}

// View returns about height lines at most, and the cursor's place in them, if there is anything to type.
func (p *Picker) View(width, height int, styles Styles) (view string, cursor *tea.Cursor) {
	hint := "Enter picks, Esc leaves"
	if p.keyed {
		view = strings.Join(p.query.title(width, styles), "\n")
	} else {
		view, cursor = p.query.View(width, styles)
		hint = fmt.Sprintf("%d of %d. %s", len(p.matches), len(p.choices), hint)
	}
	shown := make([]slash.Choice, len(p.matches))
	for i, at := range p.matches {
		shown[i] = p.choices[at]
	}
	rows := Rows(shown, p.selected, width, max(1, min(maxRows, height-strings.Count(view, "\n")-2)), styles)
	return strings.Join(slices.Concat([]string{view}, rows, []string{styles.Quiet.On(ansi.Truncate("  "+hint, width, "…"))}), "\n"), cursor
}
