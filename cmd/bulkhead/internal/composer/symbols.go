package composer

import (
	"fmt"
	"path/filepath"
	"strings"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/workers/catalog/relayed"
)

// WantSymbols is the message that asks for definitions, whose answer goes to SetSymbols.
type WantSymbols relayed.SymbolQuery

// symbols is the latest answer. One question is out at a time, so that typing piles none up.
type symbols struct {
	asking, known bool
	query         string
	found         []relayed.Symbol
	err           error
	// offered has the symbol of each choice.
	offered []relayed.Symbol
}

// SetSymbols takes the answer to WantSymbols.
func (m *Model) SetSymbols(query string, found []relayed.Symbol, err error) tea.Cmd {
	o := &m.offer
	o.symbols = symbols{known: true, query: query, found: found, err: err, offered: o.symbols.offered}
	if !o.moved {
		o.close()
	}
	return m.suggest()
}

// symbolQuery is what follows @#.
func (t target) symbolQuery() (string, bool) {
	query, marked := strings.CutPrefix(t.query, "#")
	return query, marked && !t.command
}

func (o *offer) askSymbols(query string) tea.Cmd {
	s := &o.symbols
	if s.asking || query == "" || s.known && s.query == query {
		return nil
	}
	s.asking = true
	return func() tea.Msg { return WantSymbols{Text: query, Limit: maxOffered} }
}

// offerSymbols lists the answer to this query, and until that comes what fits it of the one before.
func (o *offer) offerSymbols(query string) {
	s := &o.symbols
	s.offered = nil
	for _, one := range s.found {
		if query == "" || !placeable(one) || s.query != query && !strings.Contains(strings.ToLower(one.Name), strings.ToLower(query)) {
			continue
		}
		s.offered = append(s.offered, one)
		o.choices = append(o.choices, slash.Choice{Label: one.Name, Detail: fmt.Sprintf("%s  %s:%d", one.Kind, one.Path, one.Line)})
	}
}

// placeable keeps a worker's answer from naming a file outside the workspace, or adding a mention of its own.
func placeable(s relayed.Symbol) bool {
	return filepath.IsLocal(s.Path) && !strings.HasPrefix(s.Path, "~") && len(s.Name) <= 200 &&
		!strings.Contains(s.Name, "@") && show.Line(s.Name) == s.Name
}

// place is a mention that attaches the definition's file, with its line and name for the model.
func place(s relayed.Symbol) string {
	mention := spell(s.Path)
	if strings.Contains(s.Path, ":") {
		mention = fmt.Sprintf("@%q", s.Path)
	}
	return fmt.Sprintf("%s:%d (%s) ", mention, s.Line, s.Name)
}

// symbolRemark stands in for an empty list.
func (o *offer) symbolRemark(query string) string {
	switch s := o.symbols; {
	case query == "":
		return "type part of a definition's name"
	case !s.known || s.query != query:
		return "looking for definitions…"
	case s.err != nil:
		return "cannot list definitions: " + s.err.Error()
	}
	return "no definition has that name"
}
