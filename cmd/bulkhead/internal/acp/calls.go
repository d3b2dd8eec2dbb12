package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	proto "github.com/coder/acp-go-sdk"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/policy"
	"bulkhead/supervisor/api"
)

const (
	// maxOutput is how much of a running command's output is shown, from its end.
	maxOutput = 8 << 10
	// maxTitle is in cells. An approval has all of the call in its content.
	maxTitle = 300
)

// call is one that has no result yet.
type call struct {
	api.Call
	// shown says that the editor knows of it, and fresh that it lacks some of the output.
	shown, fresh bool
	output       string
}

func (t *transcript) showCall(e api.Event) {
	c := t.calls[e.Call.ID]
	switch {
	case e.Type == api.EventCall:
		if c == nil {
			c = &call{}
		}
		c.Call, t.calls[e.Call.ID] = *e.Call, c
		if !c.Auto { // one that the agent added is shown only if it has something to say
			t.state.Calls[c.Tool]++
			t.begin(c)
		}
	case c == nil:
	case e.Type == api.EventProgress:
		c.output += e.Text
		c.output, c.fresh = c.output[max(0, len(c.output)-maxOutput):], true
	case e.Type == api.EventSettled:
		t.finish(c, e.Call.Verdict != policy.Allow.String())
	case e.Result != nil && show.Silent(c.Call, *e.Result):
		delete(t.calls, c.ID)
	case e.Result != nil:
		if !c.shown {
			t.begin(c)
		}
		if c.Change != nil && !e.Result.IsError {
			t.finish(c, false, proto.WithUpdateContent(t.diff(*c.Change)))
		} else {
			t.finish(c, e.Result.IsError, proto.WithUpdateContent(block(show.Prose(e.Result.Text))))
		}
	}
}

// begin shows a call that has been decided.
func (t *transcript) begin(c *call) {
	card := t.card(c.Call)
	if card.Status = proto.ToolCallStatusInProgress; c.Verdict != policy.Allow.String() {
		card.Status = proto.ToolCallStatusPending // its result follows at once
	}
	if c.shown {
		t.send(proto.UpdateToolCall(card.ToolCallId, proto.WithUpdateStatus(card.Status), proto.WithUpdateTitle(card.Title)))
		return
	}
	t.open(c, card)
}

func (t *transcript) open(c *call, card proto.SessionUpdateToolCall) {
	c.shown, t.spoke, t.calls[c.ID] = true, false, c
	t.send(proto.SessionUpdate{ToolCall: &card})
}

func (t *transcript) finish(c *call, failed bool, more ...proto.ToolCallUpdateOpt) {
	status := proto.ToolCallStatusCompleted
	if delete(t.calls, c.ID); failed {
		status = proto.ToolCallStatusFailed
	}
	t.send(proto.UpdateToolCall(proto.ToolCallId(c.ID), append(more, proto.WithUpdateStatus(status))...))
}

// abandonCalls ends those that will have no result.
func (t *transcript) abandonCalls() {
	for _, c := range t.calls {
		if c.shown {
			t.finish(c, true)
		}
	}
	clear(t.calls)
}

func (t *transcript) showProgress() {
	for _, c := range t.calls {
		if c.fresh && c.shown {
			c.fresh = false
			t.send(proto.UpdateToolCall(proto.ToolCallId(c.ID), proto.WithUpdateContent(block(show.Prose(strings.ToValidUTF8(c.output, ""))))))
		}
	}
}

// card describes a call as the gate has it.
func (t *transcript) card(c api.Call) proto.SessionUpdateToolCall {
	subject := show.Clip(show.Subject(c, show.Root(t.state.Session)), maxTitle)
	tool := show.Line(c.Tool)
	if strings.Trim(tool, "abcdefghijklmnopqrstuvwxyz_") != "" || strings.Contains(tool, "__") { // the model may name any tool
		tool = span(tool)
	}
	card := proto.SessionUpdateToolCall{
		ToolCallId: proto.ToolCallId(c.ID), Title: strings.TrimSpace(show.By(c) + tool + " " + span(subject)),
		Name: new(show.Line(c.Tool)), Kind: kind(c.Tool), Status: proto.ToolCallStatusPending, RawInput: c.Args, Locations: t.locations(c),
	}
	if c.Change != nil {
		card.Content = t.diff(*c.Change)
	}
	return card
}

func block(safe string) []proto.ToolCallContent {
	if strings.TrimSpace(safe) == "" {
		return []proto.ToolCallContent{}
	}
	return []proto.ToolCallContent{proto.ToolContent(proto.TextBlock(fenced("", safe)))}
}

// kind goes by a tool's effects, where its name says no more. An editor may approve by kind, so none seems milder than it is.
func kind(tool string) proto.ToolKind {
	switch tool {
	case "grep", "glob", "find_definition", "knowledge_search":
		return proto.ToolKindSearch
	case "forget", "wipe_memory":
		return proto.ToolKindDelete
	case "todo", "note", "task":
		return proto.ToolKindThink
	case "enter_plan_mode", show.ExitPlanMode:
		return proto.ToolKindSwitchMode
	}
	switch row, _ := policy.Tool(tool); {
	case row.Previewed:
		return proto.ToolKindEdit
	case row.Effects.Has(policy.Exec), row.Joins:
		return proto.ToolKindExecute
	case row.Effects == policy.Net:
		return proto.ToolKindFetch
	case row.Effects == policy.ReadFs:
		return proto.ToolKindRead
	}
	return proto.ToolKindOther
}

// locations has only files of the workspace, since an editor that follows along opens them.
func (t *transcript) locations(c api.Call) (all []proto.ToolCallLocation) {
	add := func(path string, line int64) {
		if local, inside := t.local(path); inside {
			if all = append(all, proto.ToolCallLocation{Path: local}); line > 0 {
				all[len(all)-1].Line = &line
			}
		}
	}
	var args struct {
		Path   string `json:"path"`
		Offset int64  `json:"offset"`
		Line   int64  `json:"line"`
	}
	_ = json.Unmarshal(c.Args, &args) // most have none of them
	switch _, builtIn := policy.Tool(c.Tool); {
	case c.Change != nil:
		hunks, _ := hunksOf(c.Change.Diff)
		add(c.Change.Path, append(hunks, hunk{})[0].line)
	case !builtIn || args.Path == "" || c.Tool == "request_access":
	case c.Tool == "read":
		add(args.Path, args.Offset)
	default:
		add(args.Path, args.Line)
	}
	return all
}

// local is the editor's name for a path of the tools'. Through a link or over ssh the two differ.
func (t *transcript) local(path string) (_ string, inside bool) {
	root := show.Root(t.state.Session)
	if !filepath.IsAbs(path) {
		path = filepath.Join(root, path)
	}
	if rest, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rest) {
		return filepath.Join(cmp.Or(t.folder, root), rest), true
	}
	return path, false
}
