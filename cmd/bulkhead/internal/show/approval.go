package show

import (
	"cmp"
	"strings"

	"bulkhead/supervisor/api"
)

// cardLine is one line of what is being approved. Its text is not yet safe.
type cardLine struct{ color, text string }

// Approval is the card for a call that needs an answer. Nothing is left out of
// the command or the change, and each of its lines stands behind a gutter, so
// that none can pass for the card's own.
func (s Style) Approval(call api.Call, approval api.Approval, session api.SessionInfo) string {
	title, body := question(call, Root(session))
	if access := approval.Access; access != nil {
		title, body = widening(call, *access)
	}
	title = From(Placed(title, call, approval, session), call)
	var card strings.Builder
	card.WriteString("\n" + s.paint(caution, "?") + " " + s.paint(strong, title) + "\n")
	rows, escaped := 0, false
	for _, line := range body {
		safe := Exact(line.text)
		escaped = escaped || safe != line.text
		rows += 1 + (cells(safe)+3)/s.width()
		card.WriteString(s.paint(quiet, "  │ ") + s.paint(line.color, safe) + "\n")
	}
	if escaped {
		card.WriteString(s.paint(caution, `  ! Invisible characters above are shown as escapes, such as \r or \u202e.`) + "\n")
	}
	const frameRows = 8
	if s.Rows > 0 && rows+frameRows > s.Rows {
		card.WriteString(s.paint(caution, "  ! This is longer than the screen ("+Count(len(body), "line")+"). Scroll up to read all of it.") + "\n")
	}
	if reminder := s.Reminder(session.Sandbox); reminder != "" {
		card.WriteString("  " + reminder)
	}
	if call.Tool != AskUser && call.Tool != ExitPlanMode {
		card.WriteString(s.Note("  Asked because " + Clip(call.Reason, 300)))
	}
	if approval.Rule != "" {
		card.WriteString(s.Note("  s and a would allow: " + approval.Rule))
	}
	return card.String()
}

// Why is an approval's reason, made safe, with the matrix's names of effects in words.
func Why(reason string) string {
	const lead = " asks before "
	profile, effects, _ := strings.Cut(reason, lead)
	words := map[string]string{"ReadFs": "reading files", "WriteFs": "changing files", "Net": "using the network", "Exec": "running commands"}
	names := strings.Split(effects, "+")
	for i, name := range names {
		if names[i] = words[name]; names[i] == "" {
			return Line(reason)
		}
	}
	if last := len(names) - 1; last > 0 {
		names = []string{strings.Join(names[:last], ", "), names[last]}
	}
	return Line(profile + lead + strings.Join(names, " or "))
}

func question(call api.Call, workspace string) (title string, body []cardLine) {
	tool := Line(call.Tool)
	if change := call.Change; change != nil {
		verb := "change"
		if change.Before == "" {
			verb = "create"
		}
		title = "Allow " + tool + " to " + verb + " " + Line(relative(change.Path, workspace)) + "?"
		if change.Diff != "" {
			return title, diffLines(change.Diff)
		}
	} else {
		title = "Allow " + tool + "?"
	}
	args, ok := argumentsOf(call)
	if !ok {
		return title, []cardLine{{text: Line(string(call.Args))}}
	}
	if call.Tool != "bash" {
		own, lines := ownQuestion(call, args)
		title = cmp.Or(own, title)
		for _, line := range append(lines, args.rest()...) {
			body = append(body, cardLine{text: line})
		}
		return title, body
	}
	for line := range strings.SplitSeq(args.take("command"), "\n") {
		body = append(body, cardLine{text: line})
	}
	if rest := args.rest(); len(rest) > 0 {
		return "Allow bash to run this (" + strings.Join(rest, ", ") + ")?", body
	}
	return "Allow bash to run this?", body
}

// widening is the question about a path or host. The model's reason is shown as its own words.
func widening(call api.Call, access api.Access) (title string, body []cardLine) {
	switch {
	case access.Host != "":
		title = "Allow connections to " + Line(access.Host) + "?"
	case access.Write != "":
		title = "Let tools read and change " + Line(access.Write) + "?"
	case access.Read != "":
		title = "Let tools read " + Line(access.Read) + "?"
	default:
		title = "Show the hidden file " + Line(access.Show) + " to commands?"
	}
	if args, ok := argumentsOf(call); ok {
		if reason := args.take("reason"); reason != "" {
			body = append(body, cardLine{quiet, "The model says: " + Clip(reason, 500)})
		}
	}
	return title, body
}

// diffLines colours a unified diff. Within a hunk, "--- x" is a removed line and not a header.
func diffLines(diff string) (lines []cardLine) {
	inHunk := false
	for text := range strings.SplitSeq(strings.TrimSuffix(diff, "\n"), "\n") {
		line := cardLine{text: text}
		switch {
		case strings.HasPrefix(text, "@@"):
			inHunk, line.color = true, accent
		case !inHunk:
			line.color = quiet
		case strings.HasPrefix(text, "+"):
			line.color = good
		case strings.HasPrefix(text, "-"):
			line.color = bad
		}
		lines = append(lines, line)
	}
	return lines
}

// Choices is the question under a card, without a line end. It has s and a only if there is a rule to keep.
func (s Style) Choices(approval api.Approval) string {
	key := func(k string) string { return s.paint(strong, "["+k+"]") }
	if approval.Rule == "" {
		return "  " + key("y") + " yes, once  " + key("n") + " no: "
	}
	return "  " + key("y") + " once  " + key("s") + " this session  " + key("a") + " always  " + key("n") + " no: "
}
