package view

import (
	"math"
	"slices"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/layout"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/supervisor/api"
)

// Call is a tool call and what has come of it.
type Call struct {
	api.Call
	// Output is the live output so far, or its last few kilobytes.
	Output string
	// Result is nil while it runs.
	Result *api.Result
	// Elapsed is how long it has been running.
	Elapsed time.Duration
	// Reviewed says that its diff is already in the transcript, on a card.
	Reviewed bool
	// Subagent is set for a task call that has ended.
	Subagent *show.Subagent
}

const (
	outputLines = 3
	diffLines   = 40
)

// Call is a call that is running, done, failed or refused. Expanded, it has the whole result or diff.
func (v View) Call(c Call, expanded bool) []string {
	switch {
	case c.Verdict == "deny":
		reason, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimSpace(c.Reason), "refused: "), "\n")
		out := v.headline(v.mark(theme.Bad, "⊘ ", "Refused: "), c, nil)
		out = append(out, v.hang(text(0, "  "), text(theme.Bad, v.Theme.Mark("refused: ", "")+gist(reason)))...)
		return append(out, v.hints(api.Call{}, api.Result{Text: c.Reason, IsError: true})...)
	case c.Result == nil:
		return append(v.headline(v.mark(theme.Accent, "◦ ", "Running: "), c, v.took(c.Elapsed)), v.output(c.Output, false, false)...)
	}
	printed, ending := show.Output(c.Call, *c.Result)
	if expanded && printed+ending == "" && (c.Change == nil || c.Result.IsError) {
		printed = c.Result.Text
	}
	took := v.took(time.Duration(c.Result.Millis) * time.Millisecond)
	if images := show.Images(*c.Result); images != "" {
		took = text(theme.Quiet, v.separator()+images).Join(took)
	}
	if c.Subagent != nil {
		took = v.tally(*c.Subagent).Join(took)
	}
	var out []string
	switch {
	case c.Auto && !c.Result.IsError && !expanded:
		out = append(v.headline(v.mark(theme.Caution, "! ", "Found: "), c, took), v.opening(c.Result.Text)...)
	case c.Result.IsError:
		out = append(v.headline(v.mark(theme.Bad, "✗ ", "Failed: "), c, took), v.output(printed, true, expanded)...)
		if printed+ending == "" {
			ending, _, _ = strings.Cut(strings.TrimSpace(c.Result.Text), "\n")
		}
		if ending != "" {
			out = append(out, v.hang(text(0, "  "), text(theme.Bad, gist(ending)))...)
		}
	case c.Agent != "" && !expanded && c.Change == nil:
		out = v.headline(v.mark(theme.Good, "• ", "Done: "), c, took)
	case c.Subagent != nil && !expanded && !v.Theme.Minimal:
		out = append(v.headline(v.mark(theme.Good, "• ", "Done: "), c, took), v.opening(c.Result.Text)...)
	case c.Change != nil:
		out = v.edit(c, expanded)
	default:
		out = v.headline(v.mark(theme.Good, "• ", "Done: "), c, took)
		if expanded || !v.Theme.Minimal {
			out = append(out, v.output(printed, true, expanded)...)
		}
	}
	return append(out, v.hints(c.Call, *c.Result)...)
}

func (v View) edit(c Call, expanded bool) []string {
	rows := parseDiff(c.Change.Diff)
	count := map[byte]int{}
	for _, row := range rows {
		count[row.kind]++
	}
	out := v.headline(v.mark(theme.Good, "• ", "Done: "), c, v.size(count['+'], count['-']))
	rows = withoutHeader(rows)
	switch {
	case expanded:
	case c.Reviewed || v.Theme.Minimal || c.Agent != "":
		return out
	case len(rows) > diffLines:
		more := v.row(text(theme.Quiet, "  … "+show.Count(len(rows)-diffLines, "more line")+"; /diff shows all"))
		return slices.Concat(out, v.diff(text(0, "  "), rows[:diffLines]), more)
	}
	return append(out, v.diff(text(0, "  "), rows)...)
}

// headline cuts the subject, and keeps what comes after it.
func (v View) headline(mark line, c Call, after line) []string {
	l := mark.Add(theme.Quiet, show.By(c.Call)).Add(theme.Strong, show.Clip(show.Line(c.Tool), 40))
	if subject := show.Subject(c.Call, v.root()); subject != "" {
		room := layout.Room(v.Width, l.Width()+after.Width())
		if v.Theme.Accessible {
			room = 300
		}
		l = l.Join(text(0, " "+show.Clip(subject, 2000)).Clip(room))
	}
	return v.row(l.Join(after))
}

func (v View) took(d time.Duration) line {
	if d < time.Second {
		return nil
	}
	return text(theme.Quiet, v.separator()+duration(d))
}

func (v View) output(printed string, counted, whole bool) (out []string) {
	gutter, most := v.mark(theme.Quiet, "  │ ", "  > "), outputLines
	if whole {
		most = math.MaxInt
	}
	lines, before := lastLines(printed, most)
	if counted && before > 0 {
		count := show.Count(before, "earlier line")
		if strings.HasPrefix(printed, "[This is the end of ") { // the shell's note stands for all that it cut
			count = "over " + show.Count(before-1, "earlier line")
		}
		out = v.row(v.mark(theme.Quiet, "  ┆ ", "  ").Add(theme.Quiet, count))
	}
	for _, one := range lines {
		if whole {
			out = append(out, v.behind(gutter, gutter, text(0, show.Prose(one)).Break(layout.Room(v.Width, gutter.Width())))...)
			continue
		}
		const longest = 4000 // bytes, which is more than a row holds
		out = append(out, v.behind(gutter, nil, []line{text(theme.Quiet, show.Prose(one[:min(len(one), longest)]))})...)
	}
	return out
}

// opening is the start of a report, where output is the end of a command's.
func (v View) opening(report string) []string {
	lines := slices.DeleteFunc(strings.Split(report, "\n"), func(one string) bool { return strings.TrimSpace(one) == "" })
	out := v.output(strings.Join(lines[:min(len(lines), outputLines)], "\n"), false, false)
	if more := len(lines) - outputLines; more > 0 {
		out = append(out, v.row(v.mark(theme.Quiet, "  ┆ ", "  ").Add(theme.Quiet, show.Count(more, "more line")+"; Ctrl-O shows all"))...)
	}
	return out
}

func (v View) hints(call api.Call, result api.Result) (out []string) {
	for hint := range strings.Lines(show.Style{}.Hints(call, result)) {
		out = append(out, v.hang(text(theme.Caution, "  hint: "), text(0, strings.TrimPrefix(strings.TrimSpace(hint), "hint: ")))...)
	}
	return out
}

// IsRead reports whether a call only looks at files and has not gone wrong, so that it belongs in Reads.
func IsRead(c Call) bool {
	return c.Verdict != "deny" && c.Agent == "" && (c.Result == nil || !c.Result.IsError) &&
		slices.Contains([]string{"read", "list_dir", "glob", "grep", "find_definition", "notebook_read"}, c.Tool)
}

// Reads is a run of reads, with one line for each tool.
func (v View) Reads(calls []Call) (out []string) {
	var tools []string
	subjects, running := map[string][]string{}, map[string]bool{}
	for _, c := range calls {
		if subjects[c.Tool] == nil {
			tools = append(tools, c.Tool)
		}
		if subject := show.Clip(show.Subject(c.Call, v.root()), 300); !slices.Contains(subjects[c.Tool], subject) {
			subjects[c.Tool] = append(subjects[c.Tool], subject)
		}
		running[c.Tool] = running[c.Tool] || c.Result == nil
	}
	for _, tool := range tools {
		l := v.mark(theme.Good, "• ", "Done: ")
		if running[tool] {
			l = v.mark(theme.Accent, "◦ ", "Running: ")
		}
		l = l.Add(theme.Strong, show.Line(tool))
		out = append(out, v.row(l.Join(v.some(subjects[tool], l.Width())))...)
	}
	return out
}

// some lists as many names as fit after used cells, and counts the rest.
func (v View) some(names []string, used int) line {
	rest := func(shown int) line {
		if shown == len(names) {
			return nil
		}
		return text(theme.Quiet, " and "+strings.TrimSuffix(show.Count(len(names)-shown, "more"), "s"))
	}
	l, shown := text(0, strings.TrimRight(" "+names[0], " ")), 1
	for ; shown < len(names); shown++ {
		longer := l.Add(0, ", "+names[shown])
		if v.Width > 0 && used+longer.Join(rest(shown+1)).Width() > v.Width {
			break
		}
		l = longer
	}
	return l.Clip(layout.Room(v.Width, used+rest(shown).Width())).Join(rest(shown))
}
