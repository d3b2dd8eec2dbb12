package view

import (
	"fmt"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/policy"
	"bulkhead/supervisor/api"
)

// Card is a question. Nothing is cut from its Body, and all that the model or a
// file wrote stands behind a gutter. If it is taller than the screen, print Body
// into the scrollback and keep Title, Above and Keys in the live area.
type Card struct {
	// Title is the question, Body what it is about and what follows from a yes, and Keys the answers.
	Title, Body, Keys []string
	// Above says that the body has scrolled out of sight. Lines leaves it out.
	Above []string
}

// Lines is the whole card.
func (c Card) Lines() []string { return slices.Concat(c.Title, c.Body, c.Keys) }

// Approval is the card for a call that needs an answer. Its keys are y, s, a, n,
// and t for no with a note; s and a only if the approval has a rule. A question and a plan have their own.
func (v View) Approval(call api.Call, approval api.Approval) Card {
	switch call.Tool {
	case show.AskUser:
		return v.question(call)
	case show.ExitPlanMode:
		return v.plan(call)
	}
	title, lines, diff := show.Question(call, approval, v.root())
	gutter := v.mark(theme.Caution, "  │ ", "  > ")
	body := append(v.quoted(lines), v.diff(gutter, withoutHeader(parseDiff(diff)))...)
	if strings.Contains(diff, "\n\\ The diff is cut here") {
		body = append(body, v.caution("The change is too large to show whole. A yes also allows the rest.")...)
	}
	diff, _ = withoutCRLF(diff)
	if show.Exact(diff) != diff || slices.ContainsFunc(lines, func(one string) bool { return visible(one) != one }) {
		body = append(body, v.caution(`Invisible characters above are shown as escapes, such as \r or \u202e.`)...)
	}
	if weakness, _, _ := strings.Cut(show.Weakness(v.Session.Sandbox), "\n"); weakness != "" {
		body = append(body, v.caution(weakness+"; see /sandbox")...)
	}
	body = append(body, v.fact("Why", show.Why(call.Reason))...)
	if call.Tool == "remember" {
		body = append(body, v.fact("Then", "later sessions have this text in their prompt, until you take it back with /memory")...)
	}
	if row, _ := policy.Tool(call.Tool); approval.Grant != nil && !row.Extras.Has(policy.Stored) { // the store reaches only itself
		for _, fact := range show.Reach(*approval.Grant, v.Session.Sandbox, v.root()) {
			body = append(body, v.fact(fact.Label, fact.Text)...)
		}
	}
	keys := v.keys("y", "yes, once", "n", "no", "t", "no, with a note")
	if approval.Rule != "" {
		keys = append(v.fact("Rule", "s and a allow: "+show.Line(approval.Rule)),
			v.keys("y", "once", "s", "this session", "a", "always", "n", "no", "t", "no, with a note")...)
	}
	return v.card(show.From(show.Placed(title, call, approval, v.Session), call), body, keys)
}

// Trust is the card for a project's settings that would run or widen something. Its keys are y and n.
func (v View) Trust(project api.ProjectSettings) Card {
	body := slices.Concat(v.quoted(project.Waiting), v.fact("File", show.Line(project.Path)),
		v.fact("Why", "these take effect only once you trust the file; any change to it asks again"))
	return v.card("Trust this project's settings?", body, v.keys("y", "trust them", "n", "go on without them"))
}

func (v View) card(title string, body, keys []string) Card {
	// A title may hold a path, so its later rows are marked too.
	first, rest := v.mark(theme.Caution|theme.Strong, "? ", "Question: "), v.mark(theme.Caution, "↪ ", "> ")
	return Card{
		Title: v.behind(first, rest, text(theme.Strong, title).Wrap(layout.Room(v.Width, first.Width()))),
		Body:  body, Keys: keys,
		Above: v.caution(fmt.Sprintf("This is %s long. Scroll up to read all of it.", show.Count(len(body), "row"))),
	}
}

// quoted marks a row that only continues its line, since in a command a line end matters.
func (v View) quoted(lines []string) (out []string) {
	first, rest := v.mark(theme.Caution, "  │ ", "  > "), v.mark(theme.Caution, "  ↪ ", "  > continued: ")
	for _, one := range lines {
		out = append(out, v.exact(first, rest, text(theme.Strong, visible(one)))...)
	}
	return out
}

// visible also shows a space at the end, which after a backslash changes what a shell does.
func visible(one string) string {
	bare := strings.TrimRight(one, " \t")
	end := strings.ReplaceAll(show.Line(one[len(bare):]), " ", `\x20`)
	return strings.ReplaceAll(show.Exact(bare), "\n", `\n`) + end
}

func (v View) caution(safe string) []string {
	return v.hang(v.mark(theme.Caution, "  ! ", "Warning: "), text(theme.Caution, safe))
}

func (v View) fact(label, safe string) []string {
	if safe == "" {
		return nil
	}
	return v.hang(v.mark(theme.Quiet, fmt.Sprintf("  %-9s", label), label+": "), text(0, safe))
}

// keys takes pairs of a key and its meaning, and never parts the two.
func (v View) keys(pairs ...string) (out []string) {
	var row line
	for pair := range slices.Chunk(pairs, 2) {
		key := text(0, "  ").Add(theme.Strong|theme.Accent, v.Theme.Mark("["+pair[0]+"]", pair[0]+":")).Add(0, " "+pair[1]+v.Theme.Mark("", "."))
		if row != nil && v.Width > 0 && row.Width()+key.Width() > v.Width {
			out, row = append(out, v.row(row)...), nil
		}
		row = row.Join(key)
	}
	return append(out, v.row(row)...)
}

// Answered is what stays in the transcript of an approval. An empty choice says that it closed unanswered.
func (v View) Answered(call api.Call, approval api.Approval, answer api.Answer) []string {
	if answer.Choice != "" && (call.Tool == show.AskUser || call.Tool == show.ExitPlanMode) {
		return v.replied(call, answer)
	}
	what := strings.TrimSpace(show.By(call) + show.Line(call.Tool) + " " + show.Clip(show.Subject(call, v.root()), 300))
	if a := approval.Access; a != nil {
		what = show.Line(a.Host + a.Read + a.Write + a.Show)
	}
	mark, verb := v.mark(theme.Good, "✓ ", ""), "You allowed once: "
	switch answer.Choice {
	case api.Once:
	case api.Session:
		verb, what = "You allowed for this session: ", show.Line(approval.Rule)
	case api.Always:
		verb, what = "You allowed always: ", show.Line(approval.Rule)
	case api.No:
		mark, verb = v.mark(theme.Bad, "✗ ", ""), "You refused: "
	default:
		mark, verb = v.mark(theme.Quiet, "- ", ""), "Not answered: "
	}
	out := v.hang(mark, text(theme.Quiet, verb).Add(0, what))
	if answer.Note != "" {
		out = append(out, v.prose(v.mark(theme.Accent, "  › ", "Your note: "), 0, answer.Note)...)
	}
	return out
}
