package composer

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"bulkhead/cmd/bulkhead/internal/picker"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/workers/catalog/relayed"
)

const maxOffered = 50

// offer is the list under the draft: commands after a leading /, paths after an @, or definitions after @#.
type offer struct {
	files    *listed
	user     *userCommands
	skills   listedSkills
	prompts  listedPrompts
	symbols  symbols
	table    slash.Table
	asked    bool
	target   target
	choices  []slash.Choice
	selected int
	// moved says that the user has chosen a row, and quiet is the draft for which nothing is offered.
	moved bool
	quiet *string
}

// target is the part of the draft that a choice replaces.
type target struct {
	from, to int
	query    string
	command  bool
}

type listed struct {
	relayed.Listing
	index picker.Index
}

type userCommands struct {
	files map[string]string
	err   error
}

type listedSkills []relayed.Entry

type listedPrompts slash.Table

func newOffer() offer { return offer{table: slash.NewTable(nil, nil)} }

func newListed(listing relayed.Listing) listed {
	// A bare @ shows the top of the workspace first.
	var top, deeper []string
	for _, path := range listing.Paths {
		if strings.Contains(strings.TrimSuffix(path, "/"), "/") {
			deeper = append(deeper, path)
		} else {
			top = append(top, path)
		}
	}
	listing.Paths = slices.Concat(top, deeper)
	return listed{listing, picker.NewIndex(listing.Paths)}
}

func (o *offer) complete() bool { return o.files != nil && o.user != nil }

func (o *offer) close() { o.target, o.choices, o.selected, o.moved = target{}, nil, 0, false }

func (o *offer) learn(msg tea.Msg) {
	switch msg := msg.(type) {
	case listed:
		o.files = &msg
	case userCommands:
		o.user = &msg
	case listedSkills:
		o.skills = msg
	case listedPrompts:
		o.prompts = msg
	}
	var user, project map[string]string
	if o.user != nil {
		user = o.user.files
	}
	if o.files != nil {
		project = o.files.Commands
	}
	o.table = slash.NewTable(user, project).WithSkills(o.skills).With(slash.Table(o.prompts))
	if !o.moved {
		o.close()
	}
}

// hush closes the list until the draft changes.
func (m *Model) hush() {
	m.offer.close()
	m.offer.quiet = new(m.buffer.Text())
}

func (m *Model) target() (target, bool) {
	text, at := m.buffer.Text(), m.buffer.Cursor()
	switch m.marked() {
	case Shell, Outside:
		return target{}, false
	case Slash:
		if !strings.ContainsFunc(text[1:], func(r rune) bool { return unicode.IsSpace(r) || r == '/' }) {
			return target{to: len(text), query: strings.ToLower(text[1:]), command: true}, true
		}
	}
	found := findMentions(text[:at], nil)
	if n := len(found) - 1; n >= 0 && found[n].to == at && !found[n].quoted {
		return target{from: found[n].from, to: at, query: found[n].path}, true
	}
	return target{}, false
}

// suggest brings the list up to date with the draft, and asks for fresh names each time that it opens.
func (m *Model) suggest() (cmd tea.Cmd) {
	o := &m.offer
	if o.quiet != nil && *o.quiet != m.buffer.Text() {
		o.quiet = nil
	}
	t, open := m.target()
	if !open || o.quiet != nil || m.search != nil {
		o.close()
		o.asked, o.symbols = false, symbols{asking: o.symbols.asking}
		return nil
	}
	if !o.asked {
		o.asked, cmd = true, func() tea.Msg { return WantFiles{} }
		if t.command {
			cmd = tea.Batch(cmd, func() tea.Msg { return WantSkills{} }, func() tea.Msg {
				files, err := slash.ReadUser()
				return userCommands{files, err}
			})
		}
	}
	query, symbol := t.symbolQuery()
	if symbol {
		cmd = tea.Batch(cmd, o.askSymbols(query))
	}
	if t == o.target {
		return cmd
	}
	o.close()
	if o.target = t; t.command {
		o.offerCommands()
	} else if symbol {
		o.offerSymbols(query)
	} else if o.files != nil {
		for _, i := range o.files.index.Match(strings.TrimPrefix(t.query, "./"), maxOffered) {
			o.choices = append(o.choices, slash.Choice{Label: o.files.Paths[i]})
		}
	}
	return cmd
}

func (o *offer) offerCommands() {
	var names []string
	var commands []slash.Command
	for _, c := range o.table {
		names, commands = append(names, c.Name), append(commands, c)
		if c.Alias != "" && o.target.query != "" && strings.HasPrefix(c.Alias, o.target.query) {
			names, commands = append(names, c.Alias), append(commands, c)
		}
	}
	for _, i := range picker.NewIndex(names).Match(o.target.query, len(names)) {
		o.choices = append(o.choices, slash.Choice{Label: "/" + names[i], Detail: commands[i].Describe()})
	}
}

// offerKey reports whether the list has used the key up.
func (m *Model) offerKey(key tea.KeyPressMsg) bool {
	o, stroke := &m.offer, key.Keystroke()
	if len(o.choices) == 0 {
		return false
	}
	t, label := o.target, o.choices[o.selected].Label
	_, symbol := t.symbolQuery()
	switch {
	case picker.Step(stroke) != 0:
		o.selected, o.moved = (o.selected+picker.Step(stroke)+len(o.choices))%len(o.choices), true
	case stroke == "esc":
		m.hush()
	case symbol && (stroke == "tab" || stroke == "enter"):
		m.buffer.Replace(t.from, t.to, place(o.symbols.offered[o.selected]), false)
	case stroke == "tab" && t.command:
		m.buffer.Set(label+" ", len(label))
	case stroke == "enter" && t.command:
		// Enter runs a row only if the user meant it: a scattered match may be the start of a path.
		if o.moved || strings.HasPrefix(label, "/"+t.query) {
			m.buffer.Set(label, len(label))
		}
		return false
	case stroke == "enter" && !o.moved && (t.query == "" || strings.TrimSuffix(label, "/") == strings.TrimSuffix(strings.TrimPrefix(t.query, "./"), "/")):
		return false
	case stroke == "tab", stroke == "enter":
		spelt := spell(label)
		if stroke == "enter" || !strings.HasSuffix(label, "/") || strings.Contains(spelt, `\`) {
			spelt += " "
		} else {
			spelt = strings.TrimSuffix(spelt, `"`) // the list goes on inside the folder
		}
		m.buffer.Replace(t.from, t.to, spelt, false)
	default:
		return false
	}
	return true
}
