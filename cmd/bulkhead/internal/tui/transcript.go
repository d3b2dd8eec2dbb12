package tui

import "bulkhead/cmd/bulkhead/internal/view"

// maxFolded is how many of a turn's items can be unfolded afterwards.
const maxFolded = 50

// transcript is the way into the terminal's scrollback. What is added can never be changed.
type transcript struct {
	// fresh has not been printed yet.
	fresh []string
	// begun says that there is a line to keep a distance from.
	begun bool
	// lines counts all that were added.
	lines int
	// unfolded says that reasoning and output are printed whole. Until then, folded has the latest turn's.
	unfolded bool
	folded   []item
}

// item is something that has a short and a whole form.
type item func(v view.View, whole bool) []string

func (t *transcript) add(lines []string) {
	t.fresh = append(t.fresh, lines...)
	t.lines += len(lines)
	t.begun = t.begun || len(lines) > 0
}

// block adds lines behind a blank one.
func (t *transcript) block(lines []string) {
	if t.begun && len(lines) > 0 {
		t.fresh = append(t.fresh, "")
	}
	t.add(lines)
}

// fold returns an item's lines, and keeps it if it can be unfolded.
func (t *transcript) fold(v view.View, it item) []string {
	if !t.unfolded {
		t.folded = append(t.folded[max(0, len(t.folded)+1-maxFolded):], it)
	}
	return it(v, t.unfolded)
}

// say adds something that is no part of a turn, after what the turn has finished.
func (m *model) say(lines []string) {
	if t := m.turn; t != nil {
		m.printReads()
		if t.printed {
			m.commitAnswer(0)
			t.broken = true
		}
	}
	m.transcript.block(lines)
}

func (m *model) toggleFolding() {
	t := &m.transcript
	if t.unfolded {
		t.unfolded = false
		m.say(m.view.Note("Reasoning and output are folded again."))
		return
	}
	m.say(m.view.Note("Reasoning and output are shown whole. Ctrl-O folds them."))
	for _, it := range t.folded {
		t.block(it(m.view, true))
	}
	t.unfolded, t.folded = true, nil
}
