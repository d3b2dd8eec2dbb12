package cli

import (
	"cmp"
	"fmt"
	"strings"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// transcript turns a saved session's events into text.
type transcript struct {
	style   show.Style
	session history.Summary
	full    bool
	calls   map[string]api.Call
	crew    show.Crew
	tasks   []relayed.Task
}

func (t *transcript) heading() string {
	s := t.session
	heading := t.style.Note(fmt.Sprintf("session %s · %s · %s", s.ID, s.Started.Local().Format(minutes), s.Workspace))
	if s.Name != "" || !s.Conversation {
		heading += t.style.Note(title(s))
	}
	if s.Parent != "" {
		heading += t.style.Note("forked from " + s.Parent)
	}
	return heading
}

func (t *transcript) show(e api.Event) string {
	if ended := t.crew.Hear(e); ended != nil {
		return t.words(e) + t.style.Returned(*ended)
	}
	return t.words(e)
}

func (t *transcript) words(e api.Event) string {
	switch e.Type {
	case api.EventMode:
		return t.style.Note("mode: " + e.Text)
	case api.EventNews:
		return t.style.News(e)
	case api.EventBoard:
		before := t.tasks
		t.tasks = show.BoardIn(e).Tasks
		return t.style.Tasks(show.Tasks(before, t.tasks))
	case history.EventPrompt:
		return "\n" + prefixed("> ", e.Text) + "\n"
	case history.EventNote:
		return t.style.Note(e.Text)
	case api.EventText:
		return show.Prose(strings.TrimSpace(e.Text)) + "\n"
	case api.EventReasoning:
		if t.full {
			return prefixed("  · ", e.Text)
		}
	case api.EventCall:
		if t.calls[e.Call.ID] = *e.Call; t.full || !show.Routine(*e.Call) {
			return t.style.Call(*e.Call, cmp.Or(t.session.RemoteDir, t.session.Workspace))
		}
	case api.EventResult:
		var images string
		if e.Result.Images > 0 {
			images = prefixed("  · ", show.Images(*e.Result))
		}
		if call := t.calls[e.Call.ID]; t.full || call.Auto {
			return prefixed("  │ ", e.Result.Text) + images
		} else if e.Result.IsError && call.Verdict == "allow" && !show.Routine(call) {
			return t.style.Failure(call, *e.Result, cmp.Or(t.session.RemoteDir, t.session.Workspace), true) + images
		}
		return images
	case api.EventDone:
		closing := t.style.Unverified(e.Done.Unverified)
		if e.Done.Usage.Requests > 0 || e.Done.Stop != wire.StopDone { // a command such as /context asks the model nothing
			closing += t.style.Closing(t.session.ID, e.Done.Usage)
		}
		if e.Done.Stop != wire.StopDone {
			return t.style.Note("the turn ended early: "+e.Done.Reason) + closing
		}
		return closing
	}
	return ""
}

func prefixed(prefix, text string) string {
	return prefix + strings.ReplaceAll(show.Prose(strings.TrimRight(text, "\r\n")), "\n", "\n"+prefix) + "\n"
}
