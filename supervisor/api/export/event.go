// Package export turns ledgers into audit events, and keeps track of those that a collector has.
// It runs in the console, and trusts no record's body to have its kind's shape.
package export

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"bulkhead/supervisor/api/saved"
	"bulkhead/supervisor/internal/ledger"
	"bulkhead/workers/catalog/trail"
)

// Events gives visit an event for each record of a ledger, as far as its chain is whole. An event's Body is its own.
func Events(file string, content bool, visit func(trail.Event) error) error {
	return saved.ReadCopy(file, eventsAfter(0, content, func(e trail.Event, _ bool) error { return visit(e) }))
}

// eventsAfter makes an event of each record. It leaves out the bodies up to that one, and says which those are.
func eventsAfter(record int, content bool, visit func(e trail.Event, later bool) error) func(ledger.Record) error {
	var opened struct{ ID string }
	reads := map[string]bool{}
	return func(r ledger.Record) error {
		if r.Seq == 1 {
			_ = json.Unmarshal(r.Body, &opened) // without an id, the ledger does not verify
		}
		e := trail.Event{Version: trail.Version, Session: opened.ID, Record: r.Seq, Head: saved.HeadOf(r.Seq, r.Line).String(),
			Time: r.Time, Author: string(r.Author), Agent: r.Agent, Call: r.Call, Kind: string(r.Kind)}
		switch {
		case r.Seq <= record:
		case content && json.Valid(r.Body):
			e.Body = bytes.Clone(r.Body)
		default:
			e.Body = withoutContent(e.Kind, r.Body)
		}
		if reason := outOfReach(reads, r); reason != "" && r.Seq > record {
			e.Body = withReason(e.Body, reason)
		}
		return visit(e, r.Seq > record)
	}
}

// facts lists, for each kind of record, the members that say what was done, and hold nothing that was said, read or written.
// a.b is a member of a, or of each of its items. A kind that is not listed has none, so that a new one leaks nothing.
var facts = map[string]string{
	"open":       "*",
	"configure":  "*",
	"connection": "*",
	"port":       "*",
	"exec":       "*",
	"outside":    "*",
	"undo":       "*",
	"signature":  "*",
	"ssh_agent":  "*",
	"mode":       "*",
	"worktree":   "*",
	"prompt":     "attached.name attached.seen",
	"message":    "usage",
	"call": "tool verdict answer auto change.path change.before change.after " +
		"args.command args.background args.path args.paths args.pattern args.url args.host args.write args.name args.role args.action " +
		"args.program args.operation args.revision args.worktree",
	"answer": "tool choice by rule",
	"result": "is_error ms seen",
	"hook":   "name event block",
	"done":   "stop usage refused changes.total changes.files.path changes.files.action changes.files.added changes.files.removed changes.files.runs",
	"undone": "changes.total changes.files.path changes.files.action",
}

func withoutContent(kind string, body json.RawMessage) json.RawMessage {
	kept := strings.Fields(facts[kind])
	var call struct{ Tool, Verdict, Reason string }
	if kind == "call" && json.Unmarshal(body, &call) == nil && call.Tool == "job_input" { // what is typed into a shell is a command too
		kept = append(kept, "args")
	}
	picked := pick(body, kept)
	if kind == "open" || kind == "configure" { // a session's name may be made of its first prompt
		return edited(picked, func(members map[string]json.RawMessage) { delete(members, "name") })
	} else if reason := unquoted(call.Verdict, call.Reason); reason != "" {
		return withReason(picked, reason)
	}
	return picked
}

func withReason(body json.RawMessage, reason string) json.RawMessage {
	return edited(body, func(members map[string]json.RawMessage) {
		members["reason"], _ = ledger.Marshal(reason) // text always encodes
	})
}

// edited changes the members of an object, and leaves anything else as it is.
func edited(body json.RawMessage, change func(map[string]json.RawMessage)) json.RawMessage {
	var members map[string]json.RawMessage
	if json.Unmarshal(body, &members) != nil || members == nil {
		return body
	}
	change(members)
	body, _ = ledger.Marshal(members) // each is valid
	return body
}

// pick keeps those paths of an object, or of each object in a list. Of anything else it keeps nothing.
func pick(value json.RawMessage, paths []string) json.RawMessage {
	if slices.Contains(paths, "*") && json.Valid(value) {
		return bytes.Clone(value)
	}
	var items []json.RawMessage
	if bytes.HasPrefix(value, []byte("[")) && json.Unmarshal(value, &items) == nil {
		for i := range items {
			if bytes.HasPrefix(items[i], []byte("[")) { // no record nests lists, and doing so would cost a pass for each
				items[i] = nil
			}
			items[i] = pick(items[i], paths)
		}
		list, _ := ledger.Marshal(items) // each is valid
		return list
	}
	var members map[string]json.RawMessage
	if len(paths) > 0 {
		_ = json.Unmarshal(value, &members) // anything else has none
	}
	kept := map[string]json.RawMessage{}
	for name, member := range members {
		var below []string
		for _, path := range paths {
			if path == name {
				below = append(below, "*")
			} else if rest, ok := strings.CutPrefix(path, name+"."); ok && !strings.Contains(name, ".") {
				below = append(below, rest)
			}
		}
		if below != nil {
			kept[name] = pick(member, below)
		}
	}
	object, _ := ledger.Marshal(kept) // each is valid
	return object
}
