package agent

import (
	"slices"

	"bulkhead/workers/agent/internal/models"
	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/sdk/wire"
)

const neverRan = "The call did not run: the turn was cut short before it could start."

// entry is a prompt, or an answer with the outcomes of its calls.
type entry struct {
	prompt   string
	images   []provider.Image
	answer   *provider.Answer
	outcomes map[string]wire.Outcome
}

// history is the conversation in no protocol's form. It depends only on what the
// ledger holds, so a rebuilt agent makes the same requests as the one before it.
type history struct {
	epoch   *epoch
	entries []entry
	// inherited is the number of entries from before this epoch.
	inherited int
	// taken holds every call id.
	taken map[string]bool
	// transcript holds the first encoded entries. It is made on first need.
	transcript *provider.Transcript
	encoded    int
}

func (h *history) addPrompt(text string, attached []wire.Attached) {
	e := promptOf(text, attached)
	if h.entries = append(h.entries, e); e.images != nil {
		h.keepImages(maxImages)
	}
}

// apply adds a record. Repairing a new answer gives its calls their ids; for a
// replayed one it notes them, and mends what the ledger's redaction may have broken.
func (h *history) apply(r record) {
	if r.Epoch != nil {
		h.epoch, h.inherited, h.transcript, h.encoded = r.Epoch, len(h.entries), nil, 0
		return
	}
	r.Answer.Repair(h.taken)
	outcomes := map[string]wire.Outcome{}
	for _, call := range r.Answer.Calls() {
		if call.Problem != "" {
			outcomes[call.ID] = wire.Outcome{Text: call.Problem, IsError: true}
		}
	}
	h.entries = append(h.entries, entry{answer: r.Answer, outcomes: outcomes})
}

// addOutcome answers a call of the latest answer, which prompts may have followed.
func (h *history) addOutcome(outcome wire.Outcome) {
	for _, e := range slices.Backward(h.entries) {
		if e.answer != nil {
			if _, answered := e.outcomes[outcome.Ref]; !answered {
				e.outcomes[outcome.Ref] = outcome
			}
			return
		}
	}
}

// request brings the transcript up to date. No outcome may still be on its way.
func (h *history) request(info models.Info) (*provider.Transcript, error) {
	return h.encode(info, len(h.entries))
}

// encode puts the first n entries in the transcript.
func (h *history) encode(info models.Info, n int) (*provider.Transcript, error) {
	if h.transcript == nil {
		var err error
		h.transcript, err = provider.NewTranscript(provider.Config{
			Model: h.epoch.Model, Info: info, System: h.epoch.System, Tools: h.epoch.tools(), CacheKey: h.epoch.CacheKey})
		if err != nil {
			return nil, err
		}
	}
	for ; h.encoded < n; h.encoded++ {
		e := h.entries[h.encoded]
		if e.answer == nil {
			h.transcript.AddPrompt(e.prompt, e.images...)
			continue
		}
		answer := *e.answer
		if h.encoded < h.inherited {
			answer = answer.Portable()
		}
		h.transcript.AddAnswer(answer, e.results(answer.Calls()))
	}
	return h.transcript, nil
}

// results has one result for each call, under the id that the call is sent with.
func (e entry) results(sent []*provider.Call) []provider.Result {
	var results []provider.Result
	for i, call := range e.answer.Calls() {
		outcome, answered := e.outcomes[call.ID]
		if !answered {
			outcome = wire.Outcome{Text: neverRan, IsError: true}
		}
		results = append(results, provider.Result{ID: sent[i].ID, Text: outcome.Text, IsError: outcome.IsError})
	}
	return results
}
