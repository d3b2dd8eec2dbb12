package audit

import (
	"fmt"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/show"
)

type section struct {
	title   string
	entries *[]Entry
	// always says that its absence is news too.
	always bool
}

func (r *Report) sections() []section {
	return []section{{"Opened", &r.Opened, false}, {"Prompts", &r.Prompts, false}, {"Read", &r.Read, true}, {"Changed", &r.Changed, true}, {"Ran", &r.Ran, true},
		{"Contacted", &r.Contacted, true}, {"Other calls", &r.Other, false}, {"Refused", &r.Refused, true}, {"Answers", &r.Answers, false}}
}

// Text is the report for a person. No line of a command can pass for an entry, since each stands behind a bar.
func (r Report) Text() string {
	if r.Records == 0 {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "\nWorkspace  %s\nTime       %s to %s UTC\nHead       %s\n", show.Line(r.Workspace), r.Started.UTC().Format(time.DateTime), r.Ended.UTC().Format(time.DateTime), r.Head)
	if r.Problem != "" {
		fmt.Fprintf(&out, "This report ends at record %d, before the bad one.\n", r.Records)
	}
	for _, s := range r.sections() {
		if len(*s.entries) > 0 {
			out.WriteString("\n" + s.title + "\n")
		} else if s.always {
			out.WriteString("\n" + s.title + "\n  nothing\n")
		}
		for _, e := range *s.entries {
			out.WriteString(e.text(s.entries == &r.Refused, s.entries == &r.Answers || s.entries == &r.Prompts))
		}
	}
	if len(r.Ran) > 0 {
		out.WriteString("\nWhich files a command read is not recorded.\n")
	}
	return out.String()
}

func (e Entry) text(refused, answer bool) string {
	const indent = "            "
	what := strings.Split(strings.TrimRight(e.What, "\n"), "\n")
	for i := range what {
		what[i] = show.Line(what[i])
	}
	var notes []string
	note := func(when bool, text string) {
		if when {
			notes = append(notes, text)
		}
	}
	note(e.Agent != "", "subagent "+e.Agent)
	note(e.Times > 1, show.Count(e.Times, "time"))
	note(e.Sent+e.Received > 0, fmt.Sprintf("%d bytes sent, %d received", e.Sent, e.Received))
	note(e.Outcome != "", e.Outcome)
	switch own := answer || e.Tool == "exec" || e.Tool == "outside" || e.Tool == "attached"; {
	case e.By != "" && own:
		note(true, "by "+e.By)
	case e.By != "" && refused:
		note(true, "refused by "+e.By)
	case e.By != "":
		note(true, "approved by "+e.By)
	case refused:
		note(e.Reason != "", e.Reason)
	default:
		note(e.Reason != "", "unasked: "+e.Reason)
	}
	line := strings.TrimRight(fmt.Sprintf("  %s  %s", e.Time.UTC().Format(time.TimeOnly), strings.TrimSpace(show.Line(e.Tool)+"  "+strings.Join(what, "\n"+indent+"│ "))), " ")
	if notes != nil {
		line += "\n" + indent + "  " + show.Line(strings.Join(notes, "; "))
	}
	return line + "\n"
}
