package show

import (
	"cmp"
	"fmt"
	"strings"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// Subagent is what has been heard of one that is at work.
type Subagent struct {
	// Call is the task call that started it, and whose ID names it.
	Call api.Call
	// Calls and Usage count those of its own subagents too.
	Calls int
	Usage wire.Usage
	// Latest is its latest call, if it has made one.
	Latest *api.Call
}

// Crew follows the subagents that are at work, by name.
type Crew map[string]*Subagent

// Hear takes any event. It returns the subagent that the event ends, if it ends one.
func (c Crew) Hear(e api.Event) (ended *Subagent) {
	switch {
	case e.Type == api.EventUsage:
		c.upwards(e.Agent, func(s *Subagent) { s.Usage.Add(*e.Usage) })
	case e.Type == api.EventCall && !e.Call.Auto:
		c.upwards(e.Call.Agent, func(s *Subagent) { s.Calls++ })
		if s := c[e.Call.Agent]; s != nil {
			s.Latest = e.Call
		}
		if e.Call.Tool == "task" && e.Call.Verdict == "allow" {
			c[e.Call.ID] = &Subagent{Call: *e.Call}
		}
	case e.Type == api.EventResult:
		ended = c[e.Call.ID]
		delete(c, e.Call.ID)
	}
	return ended
}

// upwards visits a subagent and those above it. A damaged ledger may have them in a circle.
func (c Crew) upwards(name string, visit func(*Subagent)) {
	for s, left := c[name], len(c); s != nil && left > 0; s, left = c[s.Call.Agent], left-1 {
		visit(s)
	}
}

// Tally lists what it has used.
func (s Subagent) Tally() []string {
	u := s.Usage
	parts := []string{Count(s.Calls, "call"), tokens(u.InputTokens+u.CacheReadTokens+u.CacheWriteTokens+u.OutputTokens) + " tokens"}
	if u.Cost > 0 {
		parts = append(parts, cost(u))
	}
	return parts
}

// Returned is the line for a subagent that has ended.
func (s Style) Returned(sub Subagent) string {
	return s.Note(fmt.Sprintf("  subagent %s ended: %s", sub.Call.ID, strings.Join(sub.Tally(), ", ")))
}

// Routine reports whether a call is a subagent's that only reads or keeps notes. Those are counted, and not listed.
func Routine(call api.Call) bool {
	row, builtIn := policy.Tool(call.Tool)
	return builtIn && call.Agent != "" && call.Verdict == "allow" && call.Tool != "task" && row.Effects&^policy.ReadFs == policy.Pure
}

// Silent reports whether a call is one that the agent added, and has nothing for the user.
// Instruction files are for the model, and come with every call near them.
func Silent(call api.Call, result api.Result) bool {
	return call.Auto && (strings.TrimSpace(result.Text) == "" || forModelOnly(call, result) || call.Tool == "instructions" && !result.IsError)
}

// By marks a subagent's call. It is empty for the session's own.
func By(call api.Call) string {
	if call.Agent == "" {
		return ""
	}
	return "[" + Clip(Line(call.Agent), 20) + "] "
}

// From names the subagent that asks, if one does, in the title of an approval.
func From(title string, call api.Call) string {
	if call.Agent == "" {
		return title
	}
	return "Subagent " + Clip(Line(call.Agent), 20) + " asks: " + title
}

func delegated(id string, args arguments) string {
	return id + " (" + cmp.Or(args.take("role"), "general") + "): " + firstLine(args.take("prompt"))
}
