package view

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/markdown"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// KeyedOptions is how many of a question's options have a key.
const KeyedOptions = 9

// Markdown is a whole text, such as a saved plan.
func (v View) Markdown(unsafe string) []string { return markdown.Render(unsafe, v.Theme, v.Width) }

// question is the card for ask_user. Its keys are the options' digits.
func (v View) question(call api.Call) Card {
	question, options := show.Asked(call)
	gutter := v.mark(theme.Caution, "  │ ", "  > ")
	var body []string
	for part := range strings.SplitSeq(show.Prose(strings.TrimSpace(question)), "\n") {
		body = append(body, v.behind(gutter, gutter, text(theme.Strong, part).Wrap(layout.Room(v.Width, gutter.Width())))...)
	}
	for i, option := range options {
		number := strconv.Itoa(i + 1)
		lead := gutter.Add(theme.Strong|theme.Accent, v.Theme.Mark("["+number+"] ", number+": "))
		rest := gutter.Add(0, strings.Repeat(" ", lead.Width()-gutter.Width()))
		body = append(body, v.behind(lead, rest, text(0, show.Line(option)).Wrap(layout.Room(v.Width, lead.Width())))...)
	}
	pairs := []string{"enter", "send what you type", "esc", "interrupt"}
	if n := min(len(options), KeyedOptions); n > 0 {
		pairs = append([]string{strings.TrimSuffix(fmt.Sprintf("1-%d", n), "-1"), "choose"}, pairs...)
	}
	return v.card(show.From("The model has a question", call), body, v.keys(pairs...))
}

// plan is the card for exit_plan_mode. Its keys are y, e, t and n.
func (v View) plan(call api.Call) Card {
	plan, gutter := show.Plan(call), v.mark(theme.Caution, "  │ ", "  > ")
	var body []string
	for _, row := range markdown.Render(plan, v.Theme, layout.Room(v.Width, gutter.Width())) {
		if row = gutter.Paint(v.Theme) + row; v.Width > 0 && v.Width < 2*gutter.Width() {
			row = ansi.Truncate(ansi.Strip(row), gutter.Width(), "") // there is no room for text
		}
		body = append(body, row)
	}
	if prose := show.Prose(plan); show.Exact(prose) != prose {
		body = append(body, v.caution("The plan has invisible characters, which are not shown above. Your editor gets them.")...)
	}
	body = append(body, v.fact("Then", "plan mode ends, and work begins under profile "+show.Line(v.Session.Profile))...)
	return v.card(show.From("Carry out this plan?", call), body,
		v.keys("y", "approve", "e", "edit and approve", "t", "send back with a note", "n", "no"))
}

// Asker says which subagent an approval comes from.
func (v View) Asker(s show.Subagent) []string {
	return v.fact("From", "subagent "+show.Clip(show.Subject(s.Call, v.root()), 300))
}

// Memories quotes those that a call would delete.
func (v View) Memories(memories []relayed.Memory) (out []string) {
	for _, memory := range memories {
		out = append(out, v.quoted(strings.Split(fmt.Sprintf("%d: %s", memory.ID, memory.Text), "\n"))...)
	}
	return out
}

// replied is Answered for a question or a plan that the user did answer.
func (v View) replied(call api.Call, answer api.Answer) []string {
	mark, verb, lead := v.mark(theme.Good, "✓ ", ""), "You approved the plan", v.mark(theme.Accent, "  › ", "Your note: ")
	switch {
	case call.Tool == show.AskUser:
		verb, lead = "You answered: "+show.Clip(show.Subject(call, v.root()), 300), v.mark(theme.Accent, "  › ", "Your answer: ")
	case answer.Choice == api.No:
		mark, verb = v.mark(theme.Bad, "✗ ", ""), "You sent the plan back"
	case answer.Note != "":
		return v.hang(mark, text(theme.Quiet, "You edited the plan and approved it. /plan show has it."))
	}
	out := v.hang(mark, text(theme.Quiet, verb))
	if answer.Note != "" {
		out = append(out, v.prose(lead, 0, answer.Note)...)
	}
	return out
}
