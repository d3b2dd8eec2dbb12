package agent

import (
	"slices"

	"bulkhead/workers/agent/internal/auto"
	"bulkhead/workers/agent/internal/models"
	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/sdk/wire"
)

// history is the conversation in no protocol's form. It depends only on what the
// ledger holds, so a rebuilt agent makes the same requests as the one before it.
type history struct {
	epoch   *epoch
	entries []entry
	// inherited is the number of entries from before this epoch.
	inherited int
	// taken holds every call id among the entries.
	taken map[string]bool
	// transcript holds the first encoded entries, and given the instruction files in them. They are made on first need.
	transcript *provider.Transcript
	encoded    int
	given      auto.Given

	// compacted is the latest compaction, which the first entry then stands for, and answered says that the model has answered since.
	compacted compaction
	answered  bool
	// goal is the standing goal, and told what the model knows of it and of the mode.
	goal string
	told told
	// turn counts from the latest prompt.
	turn progress
}

func (h *history) addPrompt(text string, attached []wire.Attached) {
	e := promptOf(text, attached)
	e.said, h.turn = text, progress{}
	if h.entries = append(h.entries, e); e.images != nil {
		h.keepImages(maxImages)
	}
}

// apply adds a record.
func (h *history) apply(r record) {
	h.settle()
	if r.Compaction != nil {
		h.compact(*r.Compaction)
	}
	if r.NoImages {
		h.keepImages(0)
		h.dropImages(imagesRefused)
	}
	if r.Epoch != nil {
		h.shedImages()
		h.epoch, h.inherited, h.transcript, h.encoded = r.Epoch, len(h.entries), nil, 0
	}
	if r.Goal != nil {
		h.goal, h.turn.goalOrdered = r.Goal.Text, true
	}
	if r.Judged != nil && r.Judged.Met {
		h.goal = ""
	}
	if r.Note != nil {
		h.addNote(*r.Note)
	}
	if r.Answer != nil {
		h.addAnswer(r)
	}
}

// addAnswer repairs the answer. That gives a new one's calls their ids; for a
// replayed one it notes them, and mends what the ledger's redaction may have broken.
func (h *history) addAnswer(r record) {
	r.Answer.Repair(h.taken)
	outcomes, calls := map[string]wire.Outcome{}, r.Answer.Calls()
	for _, call := range calls {
		if call.Problem != "" {
			outcomes[call.ID] = wire.Outcome{Text: call.Problem, IsError: true}
		}
	}
	h.entries = append(h.entries, entry{answer: r.Answer, outcomes: outcomes, counted: r.Counted, unfenced: r.Version == 1})
	h.answered, h.turn.recalled = true, false
	if len(calls) > 0 {
		h.turn.unsettled, h.turn.idle = h.entries[len(h.entries)-1], false
	}
}

// addOutcome answers a call of the latest answer, which prompts may have followed.
func (h *history) addOutcome(outcome wire.Outcome) {
	for i, e := range slices.Backward(h.entries) {
		if e.answer != nil {
			if _, answered := e.outcomes[outcome.Ref]; !answered {
				h.entries[i].add(outcome)
			}
			return
		}
	}
}

// last is the latest entry, of which there must be one.
func (h *history) last() *entry { return &h.entries[len(h.entries)-1] }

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
		h.given = auto.Given{}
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
		h.transcript.AddAnswer(answer, e.results(answer.Calls(), h.given, info.Blind))
	}
	return h.transcript, nil
}
