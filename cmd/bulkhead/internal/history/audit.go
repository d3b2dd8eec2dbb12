package history

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// detailRunes is how much of a text a Step holds.
const detailRunes = 4000

// Step is one thing that a session did or was refused.
type Step struct {
	// Record is its line in the ledger, from 1.
	Record int       `json:"record"`
	Time   time.Time `json:"time"`
	// Kind is open, prompt, call, file, host, done or note.
	Kind  string `json:"kind"`
	Agent string `json:"agent,omitempty"`
	// Name is a call's tool, what happened to a file, the worker that connected, how a turn ended, or a note's kind of record.
	Name    string `json:"name,omitempty"`
	Subject string `json:"subject"`
	Refused bool   `json:"refused,omitempty"`
	Failed  bool   `json:"failed,omitempty"`
	Reason  string `json:"reason,omitempty"`
	// Answer is the user's, if the user was asked.
	Answer api.Choice `json:"answer,omitempty"`
	// Args, Diff and Result are cut short, and then end in an ellipsis.
	Args     string             `json:"args,omitempty"`
	Diff     string             `json:"diff,omitempty"`
	Result   string             `json:"result,omitempty"`
	Millis   int64              `json:"ms,omitempty"`
	Added    int                `json:"added,omitempty"`
	Removed  int                `json:"removed,omitempty"`
	Sent     int64              `json:"sent,omitempty"`
	Received int64              `json:"received,omitempty"`
	Sandbox  *sandbox.Isolation `json:"sandbox,omitempty"`
}

// Audit returns the steps of the records after that one, until it has most. A call is one step with
// its result, and a connection with its end. more says that there are later ones.
func (s Summary) Audit(after, most int) (steps []Step, more bool, err error) {
	a := audit{root: cmp.Or(s.RemoteDir, s.Workspace), steps: []Step{}, open: map[string]int{}}
	var later error
	number := 0
	err = s.lines(0, func(line []byte, _ int64) bool {
		if number++; number <= after || firstString(line, "kind") == "message" {
			return true
		}
		r := decode[record](line)
		if later = r.readable(); later != nil {
			return false
		}
		if a.settle(r) {
			return true
		}
		if begun := r.steps(a.root); len(a.steps) < most {
			a.add(r, number, begun)
		} else if len(begun) > 0 {
			more = true
		}
		return !more || len(a.open) > 0
	})
	return a.steps, more, cmp.Or(err, later)
}

type audit struct {
	root  string
	steps []Step
	// open has the place in steps of each call and connection that has not ended.
	open map[string]int
}

type connection struct {
	ID       string `json:"id"`
	Worker   string `json:"worker"`
	Host     string `json:"host"`
	State    string `json:"state"`
	Reason   string `json:"reason"`
	Error    string `json:"error"`
	Sent     int64  `json:"sent"`
	Received int64  `json:"received"`
}

// pair is what a record has in common with the one that ends it.
func (r record) pair() string {
	switch r.Kind {
	case "call", "result":
		return "call " + r.Call
	case "connection":
		return "connection " + decode[connection](r.Body).ID
	}
	return ""
}

func (a *audit) add(r record, number int, begun []Step) {
	for _, step := range begun {
		step.Record, step.Time, step.Agent = number, r.Time, subagent(r.Agent)
		if step.Kind == "call" || step.Kind == "host" && !step.Refused {
			a.open[r.pair()] = len(a.steps)
		}
		a.steps = append(a.steps, step)
	}
}

// settle reports whether a record ends a step, and completes that step if it is among these.
func (a *audit) settle(r record) bool {
	if r.Kind != "result" && (r.Kind != "connection" || decode[connection](r.Body).State != "ended") {
		return false
	}
	at, here := a.open[r.pair()]
	if !here {
		return true
	}
	delete(a.open, r.pair())
	if step := &a.steps[at]; r.Kind == "result" {
		result := decode[api.Result](r.Body)
		step.Result, step.Failed, step.Millis = detail(result.Text), result.IsError && !step.Refused, result.Millis
	} else {
		end := decode[connection](r.Body)
		step.Result, step.Failed, step.Sent, step.Received = detail(end.Error), end.Error != "", end.Sent, end.Received
	}
	return true
}

func (r record) steps(root string) []Step {
	switch r.Kind {
	case "open", "configure":
		info := decode[api.SessionInfo](r.Body)
		return []Step{{Kind: "open", Name: info.Profile, Subject: info.Model, Sandbox: &info.Sandbox}}
	case "prompt":
		return []Step{{Kind: "prompt", Subject: detail(decode[prompt](r.Body).Text)}}
	case "call":
		call := decode[struct {
			api.Call
			Answer api.Choice `json:"answer"`
		}](r.Body)
		step := Step{Kind: "call", Name: call.Tool, Subject: detail(show.Subject(call.Call, root)), Refused: call.Verdict != "allow",
			Reason: detail(call.Reason), Answer: call.Answer, Args: detail(string(call.Args))}
		if call.Change != nil {
			step.Diff = detail(call.Change.Diff)
		}
		return []Step{step}
	case "connection":
		c := decode[connection](r.Body)
		return []Step{{Kind: "host", Name: c.Worker, Subject: c.Host, Refused: c.State != "allowed", Reason: detail(cmp.Or(c.Error, c.Reason))}}
	case "done":
		return turnSteps(decode[api.Done](r.Body))
	case "answer":
		if answer := decode[struct {
			api.Answer
			Tool string `json:"tool"`
		}](r.Body); answer.By != "" { // the call's own step has the choice
			return []Step{{Kind: "note", Name: r.Kind, Subject: detail(fmt.Sprintf("%s answered %q about %s", answer.By, answer.Choice, answer.Tool))}}
		}
		return nil
	case "message", "news", "board", "side":
		return nil
	}
	return []Step{{Kind: "note", Name: r.Kind, Subject: detail(string(r.Body))}}
}

func turnSteps(done api.Done) (steps []Step) {
	var notes []string
	if changes := done.Changes; changes != nil {
		for _, f := range changes.Files {
			steps = append(steps, Step{Kind: "file", Name: f.Action, Subject: f.Path, Added: f.Added, Removed: f.Removed, Reason: f.Runs, Result: f.Detail})
		}
		if notes = changes.Notes; changes.Total > len(changes.Files) {
			notes = append(notes, fmt.Sprintf("Of %d changes, %d are listed.", changes.Total, len(changes.Files)))
		}
	}
	return append(steps, Step{Kind: "done", Name: string(done.Stop), Subject: detail(done.Reason), Failed: done.Stop == wire.StopFailed, Reason: detail(strings.Join(notes, "\n"))})
}

func detail(text string) string {
	if start := fmt.Sprintf("%.*s", detailRunes, text); len(start) < len(text) {
		return start + "…"
	}
	return text
}
