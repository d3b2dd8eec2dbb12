package history

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// exportVersion is the format of a JSON export.
const exportVersion = 1

// exported is the object of a JSON export.
type exported struct {
	Version int `json:"v"`
	Summary
	Usage  wire.Usage `json:"usage"`
	Events []Moment   `json:"events"`
}

// Export writes a session as "markdown" (or "md", or "") or "json". Neither holds a control character that a terminal would obey.
func Export(id, format string, w io.Writer) error {
	render, known := map[string]func(Summary, []Moment) (string, error){
		"": asMarkdown, "md": asMarkdown, "markdown": asMarkdown, "json": asJSON,
	}[strings.ToLower(format)]
	if !known {
		return &api.Error{Message: fmt.Sprintf("there is no export format %.40q\nUse markdown or json.", format), Usage: true}
	}
	s, all, err := Read(id)
	if err != nil {
		return err
	}
	text, err := render(s, all)
	if err == nil {
		_, err = io.WriteString(w, text)
	}
	return err
}

func asJSON(s Summary, all []Moment) (string, error) {
	out := exported{Version: exportVersion, Summary: s, Events: append([]Moment{}, all...)}
	for _, moment := range all {
		if moment.Type == api.EventUsage {
			out.Usage.Add(*moment.Usage)
		}
	}
	return show.JSON(out, "  ")
}

func asMarkdown(s Summary, all []Moment) (string, error) {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n\n", show.Line(cmp.Or(s.Name, "Session "+s.ID)))
	for _, row := range [][2]string{
		{"Session", s.ID}, {"Forked from", s.Parent}, {"Workspace", s.Workspace}, {"Model", s.Model},
		{"Command", strings.Join(s.Command, " ")}, {"Started", s.Started.Format(time.RFC3339)},
	} {
		if row[1] != "" {
			fmt.Fprintf(&out, "- %s: %s\n", row[0], show.Line(row[1]))
		}
	}
	var tasks []relayed.Task
	for _, m := range all {
		switch m.Type {
		case EventPrompt:
			fmt.Fprintf(&out, "\n## User\n\n%s\n\n## Assistant\n", strings.TrimSpace(m.Text))
		case api.EventText:
			fmt.Fprintf(&out, "\n%s\n", strings.TrimSpace(m.Text))
		case api.EventCall:
			fmt.Fprintf(&out, "\n**%s** (%s, %s)\n%s", show.By(*m.Call)+show.Line(m.Call.Tool), m.Call.ID, m.Call.Verdict, fenced("json", string(m.Call.Args)))
			if m.Call.Change != nil {
				out.WriteString(fenced("diff", m.Call.Change.Diff))
			}
		case api.EventResult:
			fmt.Fprintf(&out, "\nResult of %s:\n%s", m.Call.ID, fenced("text", cmp.Or(m.Result.Text, "(empty)")))
			if images := show.Images(*m.Result); images != "" {
				fmt.Fprintf(&out, "\n> %s\n", images)
			}
		case EventNote:
			fmt.Fprintf(&out, "\n> %s\n", show.Line(m.Text))
		case api.EventMode:
			fmt.Fprintf(&out, "\n> Mode: %s\n", show.Line(m.Text))
		case api.EventNews:
			if line, _ := show.News(m.Event); line != "" {
				fmt.Fprintf(&out, "\n> %s\n", line)
			}
		case api.EventBoard:
			now := show.BoardIn(m.Event).Tasks
			out.WriteString(fenced("text", show.Style{}.Tasks(show.Tasks(tasks, now))))
			tasks = now
		case api.EventDone:
			if unverified := show.Unverified(m.Done.Unverified); unverified != "" {
				fmt.Fprintf(&out, "\n%s\n", unverified)
			}
			if m.Done.Stop != wire.StopDone {
				fmt.Fprintf(&out, "\n> The turn ended early: %s\n", show.Line(m.Done.Reason))
			}
		}
	}
	return show.Prose(out.String()), nil
}

// fenced is a code block that no line of text can end.
func fenced(language, text string) string {
	if text == "" {
		return ""
	}
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return "\n" + fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence + "\n"
}
