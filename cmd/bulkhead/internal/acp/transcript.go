package acp

import (
	"cmp"
	"strings"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/slash"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// transcript turns a session's events into the editor's updates. It does no I/O of its own.
type transcript struct {
	send func(proto.SessionUpdate)
	// note shows plain words of Bulkhead's own.
	note  func(string)
	state slash.State
	// folder is the editor's name for the workspace, if that differs.
	folder string
	calls  map[string]*call
	// speaking says that the model's answer is not yet whole, and spoke that the next piece needs a break before it.
	speaking, spoke bool
}

func newTranscript(flags api.Flags, send func(proto.SessionUpdate), note func(string)) transcript {
	return transcript{send: send, note: note, state: slash.State{Flags: flags, Calls: map[string]int{}}, calls: map[string]*call{}}
}

// say adds a block of Markdown to the agent's message.
func (t *transcript) say(markdown string) {
	t.send(proto.UpdateAgentMessageText("\n\n" + markdown + "\n\n"))
	t.spoke = false
}

func (t *transcript) warn(text string) {
	if text != "" {
		t.note("warning: " + show.WhereOf(t.state.Flags).In(text))
	}
}

func (t *transcript) show(e api.Event) {
	switch {
	case e.Session != nil:
		t.showSession(*e.Session)
	case e.Type == api.EventWarning:
		t.warn(e.Text)
	case e.Type == api.EventText:
		t.showText(e.Text)
	case e.Type == api.EventReasoning:
		t.send(proto.UpdateAgentThoughtText(show.Prose(e.Text)))
	case e.Retry != nil:
		if t.speaking {
			t.note("That answer was cut off, and is dropped.")
		}
		t.speaking = false
		t.note(show.Style{}.Retry(*e.Retry))
	case e.Usage != nil:
		if t.state.Usage.Add(*e.Usage); e.Agent == "" {
			t.state.Latest, t.speaking = *e.Usage, false
		}
		t.showUsage()
	case e.Type == api.EventMode:
		t.state.Session.Mode = e.Text
		t.send(proto.SessionUpdate{CurrentModeUpdate: &proto.SessionCurrentModeUpdate{CurrentModeId: proto.SessionModeId(e.Text)}})
		t.showOptions()
	case e.Type == api.EventBoard:
		t.state.Board = show.BoardIn(e)
		t.send(plan(t.state.Board))
	case e.Type == api.EventNews:
		line, _ := show.News(e)
		t.note(line)
	case e.Call != nil:
		t.showCall(e)
	case e.Done != nil:
		t.showEnd(*e.Done)
	}
}

func (t *transcript) showSession(info api.SessionInfo) {
	before := t.state.Session
	if t.state.Session = info; before.ID == "" || info.Sandbox.Strength != before.Sandbox.Strength {
		t.warn(show.Weakness(info.Sandbox))
	}
	if info.Name != before.Name {
		t.showTitle(info.Name)
	}
	if info.Profile != before.Profile {
		t.showOptions()
	}
}

func (t *transcript) showTitle(text string) {
	t.send(proto.SessionUpdate{SessionInfoUpdate: &proto.SessionSessionInfoUpdate{Title: proto.PatchSet(title(text))}})
}

func (t *transcript) showOptions() {
	t.send(proto.SessionUpdate{ConfigOptionUpdate: &proto.SessionConfigOptionUpdate{ConfigOptions: options(t.state.Session)}})
}

func (t *transcript) showText(piece string) {
	lead := ""
	if !t.speaking {
		if t.state.Answer = ""; t.spoke {
			lead = "\n\n"
		}
	}
	t.speaking, t.spoke = true, true
	t.state.Answer += piece
	t.send(proto.UpdateAgentMessageText(lead + show.Prose(piece)))
}

// showUsage says nothing of a model whose window is not known, since an update must have one.
func (t *transcript) showUsage() {
	latest, total := t.state.Latest, t.state.Usage
	if latest.Window <= 0 {
		return
	}
	usage := &proto.SessionUsageUpdate{Size: latest.Window, Used: tokens(latest)}
	if !total.Unpriced {
		usage.Cost = &proto.Cost{Amount: total.Cost, Currency: "USD"}
	}
	t.send(proto.SessionUpdate{UsageUpdate: usage})
}

func tokens(u wire.Usage) int64 {
	return u.InputTokens + u.CacheReadTokens + u.CacheWriteTokens + u.OutputTokens
}

func (t *transcript) showEnd(done api.Done) {
	t.abandonCalls()
	if done.Stop == wire.StopLimit {
		t.note(cmp.Or(done.Reason, "Stopped at a limit."))
	}
	t.note(strings.Replace(show.Style{}.Changes(done.Changes), "`bulkhead undo`", "/undo", 1))
	t.note(show.Unverified(done.Unverified))
	t.speaking, t.spoke = false, false
}

// replay shows a ledger's moments. It leaves the state as it is: that is the session's as of now.
func (t *transcript) replay(moments []history.Moment) {
	past := newTranscript(t.state.Flags, t.send, nil)
	past.state.Session, past.folder = t.state.Session, t.folder
	past.note = func(text string) {
		if text != "" {
			past.say(fenced("", show.Prose(text)))
		}
	}
	for _, m := range moments {
		switch {
		case m.Type == history.EventPrompt:
			past.spoke = false
			t.send(proto.UpdateUserMessageText(show.Prose(m.Text)))
		case m.Type == history.EventNote && strings.HasPrefix(m.Text, "attached "):
			t.send(proto.UpdateUserMessageText("\n\n" + span(show.Line(m.Text))))
		case m.Usage != nil:
			past.speaking = past.speaking && m.Agent != ""
		case m.Type != api.EventMode:
			past.show(m.Event)
		}
	}
}

func plan(board relayed.Board) proto.SessionUpdate {
	entries := []proto.PlanEntry{}
	for _, row := range show.Tasks(nil, board.Tasks).Rows {
		entry := proto.PlanEntry{Content: row.Text + row.Waits, Priority: proto.PlanEntryPriorityMedium, Status: proto.PlanEntryStatusPending}
		switch row.State {
		case relayed.TaskActive:
			entry.Status = proto.PlanEntryStatusInProgress
		case relayed.TaskDone:
			entry.Status = proto.PlanEntryStatusCompleted
		}
		entries = append(entries, entry)
	}
	return proto.UpdatePlan(entries...)
}
