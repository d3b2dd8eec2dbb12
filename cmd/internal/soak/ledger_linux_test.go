package soak

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// promises is what has been acknowledged in one session.
type promises struct {
	// records counts what the ledger must hold, each as record.key gives it.
	records map[string]int
	// sent has the calls whose results the model was sent.
	sent []*call
}

func (w *world) promises(session string) *promises {
	if w.promised[session] == nil {
		w.promised[session] = &promises{records: map[string]int{}}
	}
	return w.promised[session]
}

// hear notes the record that an event stands for. One that says that it could not be recorded stands for none.
func (w *world) hear(e api.Event) {
	var r record
	switch r.Kind = string(e.Type); e.Type {
	case api.EventSession:
		w.session, w.answer, r.Kind = e.Session.ID, "", "open"
	case api.EventText:
		w.answer += e.Text
		return
	case api.EventRetry:
		w.answer = ""
		return
	case api.EventCall:
		if r.Call, r.Body.Tool, r.Body.Args, r.Body.Verdict = e.Call.ID, e.Call.Tool, e.Call.Args, e.Call.Verdict; !e.Call.Auto {
			w.calls++
		}
	case api.EventResult:
		r.Call, r.Body.Text, r.Body.IsError = e.Call.ID, e.Result.Text, e.Result.IsError
		if e.Result.IsError && strings.HasPrefix(e.Result.Text, unrecorded) {
			return
		}
	case api.EventUsage:
		r.Kind, r.Agent, r.Body.Usage = "message", cmp.Or(e.Agent, "main"), e.Usage
		if e.Agent == "" {
			r.Body.Message.Answer.Parts, w.answer = []part{{w.answer}}, ""
		}
	case api.EventDone:
		if r.Body.Stop, w.answer = e.Done.Stop, ""; e.Done.Stop == wire.StopFailed && strings.Contains(e.Done.Reason, unrecorded) {
			return
		}
	case api.EventUndo:
		r.Kind = "undone"
	case api.EventNews:
	default:
		return
	}
	w.promises(w.session).records[r.key()]++
}

const unrecorded = "cannot write the ledger"

// record is as much of one as the checks need.
type record struct {
	Kind, Agent, Call string
	Body              struct {
		Ref, Tool, Verdict, Text, Host, State string
		Args                                  json.RawMessage
		Message                               struct{ Answer struct{ Parts []part } }
		IsError                               bool `json:"is_error"`
		Stop                                  wire.Stop
		Usage                                 *wire.Usage
	}
}

type part struct{ Text string }

// key is empty for a kind that nothing acknowledges.
func (r record) key() string {
	switch b := r.Body; r.Kind {
	case "open", "news", "undone":
		return r.Kind
	case "prompt":
		return "prompt " + b.Text
	case "call":
		var args any
		_ = json.Unmarshal(b.Args, &args) // so that spelling makes no difference
		return fmt.Sprintf("call %s %s %s %v", r.Call, b.Tool, b.Verdict, args)
	case "result":
		return fmt.Sprintf("result %s %t %q", r.Call, b.IsError, b.Text)
	case "message":
		var text strings.Builder
		for _, p := range b.Message.Answer.Parts {
			if r.Agent == "main" { // a subagent's text is not printed
				text.WriteString(p.Text)
			}
		}
		return fmt.Sprintf("message of %s %q %+v", r.Agent, &text, b.Usage)
	case "connection":
		return "connection " + b.State + " " + b.Host
	case "done":
		return "done " + string(b.Stop)
	}
	return ""
}

func (w *world) ledger(session string) string {
	return filepath.Join(w.state, "sessions", session, "ledger.jsonl")
}

// nothingLost finds in the ledger what the console printed, what the model was sent and a connection for each page served, and no call twice.
func (w *world) nothingLost(session string) error {
	w.model.mu.Lock()
	defer w.model.mu.Unlock()
	now := w.promises(w.session)
	now.sent, w.model.heard = append(now.sent, w.model.heard...), nil
	for prompt := range w.model.prompts {
		now.records["prompt "+prompt] = 1
	}
	clear(w.model.prompts)
	// Fetches that run side by side share a worker, so a connection's record may name another of them.
	now.records["connection allowed "+strings.TrimPrefix(w.model.site, "http://")] += w.model.served
	w.model.served = 0

	content, err := os.ReadFile(w.ledger(session))
	errs := []error{err}
	held, allowed, results := map[string]int{}, map[string]int{}, map[string]record{}
	for line := range bytes.Lines(content) {
		var r record
		// The body of an unknown kind may have any shape, and `audit verify` finds a line that is no record.
		if _ = json.Unmarshal(line, &r); r.Kind == "result" {
			results[r.Body.Ref] = r
		} else if r.Kind == "call" && r.Body.Verdict == "allow" && strings.HasPrefix(r.Body.Ref, "toolu_") {
			allowed[r.Body.Ref]++
		}
		held[r.key()]++
	}
	for key, count := range w.promises(session).records {
		if held[key] < count {
			errs = append(errs, fmt.Errorf("a record is lost: the ledger has %d of %d: %.400s", held[key], count, key))
		}
	}
	for _, c := range w.promises(session).sent {
		// The agent answers for a call that never reached the gate, and adds to other results.
		r, recorded := results[c.ID]
		if recorded && (r.Body.IsError != c.IsError || !strings.Contains(c.Result, r.Body.Text)) || !recorded && (allowed[c.ID] > 0 || !c.neverRan()) {
			errs = append(errs, fmt.Errorf("a result is lost: for %s the model was sent %.400q, and the ledger has %.400q", c.ID, c.Result, r.Body.Text))
		}
		if allowed[c.ID] > 1 {
			errs = append(errs, fmt.Errorf("%s was repeated: the gate allowed it %d times", c.ID, allowed[c.ID]))
		}
	}
	return errors.Join(errs...)
}

// verified runs `audit verify` on a session, or on all.
func (w *world) verified(session ...string) error {
	if result := w.Run(append([]string{"audit", "verify"}, session...)...); result.Code != 0 {
		return fmt.Errorf("audit verify fails: %s", result)
	}
	return nil
}
