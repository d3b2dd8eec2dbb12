package agent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"bulkhead/workers/agent/internal/auto"
	"bulkhead/workers/agent/internal/compact"
	"bulkhead/workers/agent/internal/fence"
	"bulkhead/workers/agent/internal/provider"
)

// tail chooses the entries that a compaction keeps, and how long a result in them may be. What the model has yet
// to answer comes first: a prompt whole, and results cut to fit room. Earlier steps are kept as far as they fit in spare.
func (h *history) tail(room, spare int) (keep, clip int) {
	prompted, answered := false, false
	for _, e := range slices.Backward(h.entries) {
		own, results := e.size()
		switch {
		case e.from == fromCompaction, e.answer != nil && e.answer.Stop == provider.OutOfRoom && e.final():
			return keep, 0
		case e.answer == nil && !answered && !prompted:
			prompted = e.from == fromUser
		case e.answer != nil && !answered && !prompted && !e.final() && own <= room/2:
			var sizes []int
			for ref, outcome := range e.outcomes {
				sizes = append(sizes, len(outcome.Text)+imageSize*len(e.shown[ref].images))
			}
			if clip = compact.Fit(sizes, room-own); clip > 0 {
				return keep + 1, clip
			}
		case own+results > min(room, spare):
			return keep, 0
		}
		keep, room, spare, answered = keep+1, room-own-results, spare-own-results, answered || e.answer != nil
	}
	return keep, 0
}

// asked lists the user's words up to an entry, and the plans that the user approved.
func (h *history) asked(before int) []string {
	asked := slices.Clone(h.compacted.Asked)
	for _, e := range h.entries[:before] {
		if e.answer == nil {
			if e.said != "" {
				asked = append(asked, e.said)
			}
			continue
		}
		for _, call := range e.calls() {
			var args struct {
				Plan string `json:"plan"`
			}
			if call.Tool != "exit_plan_mode" || call.Failed || json.Unmarshal([]byte(call.Args), &args) != nil {
				continue
			}
			if _, edited, found := strings.Cut(call.Result, "Carry out this one:\n\n"); found {
				args.Plan = edited
			}
			asked = append(asked, "I approve this plan:\n\n"+args.Plan)
		}
	}
	return asked
}

// compact applies a compaction. It lets go of all that is dropped, so that the agent's memory does not grow with the ledger.
func (h *history) compact(c compaction) {
	kept := h.entries[len(h.entries)-min(max(c.Keep, 0), len(h.entries)):]
	h.entries, h.taken = append([]entry{{from: fromCompaction, prompt: c.Text}}, kept...), map[string]bool{}
	for _, e := range kept {
		if e.answer == nil {
			continue
		}
		for _, call := range e.answer.Calls() {
			h.taken[call.ID] = true
		}
		for ref, outcome := range e.outcomes {
			if s, has := e.shown[ref]; has && c.Clip > 0 && len(outcome.Text)+imageSize*len(s.images) > c.Clip {
				e.shown[ref] = s.without(imagesOld)
			}
			if c.Clip <= 0 || len(outcome.Text) <= c.Clip {
				continue
			}
			outcome.Text = compact.Clip(outcome.Text, c.Clip)
			if e.outcomes[ref] = outcome; ref == auto.Instructions { // it is asked for again
				delete(e.outcomes, ref)
			}
		}
	}
	h.compacted, h.answered, h.told = c, false, told{forgotten: true}
	h.turn.compactOrdered = h.turn.compactOrdered || c.Ordered
}

// retell puts entries into words for another request, with no result or arguments over limit. With no limit it leaves results out.
func retell(entries []entry, limit int) (steps []string) {
	for _, e := range entries {
		if e.answer == nil {
			if who := map[speaker]string{fromUser: "The user", fromBulkhead: "Bulkhead"}[e.from]; who != "" {
				steps = append(steps, fmt.Sprintf("%s:\n%s\n\n", who, compact.Clip(e.prompt, 8*limit)))
			}
			continue
		}
		if text := e.answer.Text(); text != "" {
			steps = append(steps, "The agent:\n"+compact.Clip(text, max(4*limit, 1<<10))+"\n\n")
		}
		for _, call := range e.calls() {
			step := fmt.Sprintf("The agent called %s %s", call.Tool, compact.Clip(call.Args, limit))
			if call.Failed {
				step += ", which failed"
			}
			if limit > 0 {
				step += "\n" + fence.Wrap(call.Tool, compact.Clip(call.Result, limit))
			}
			steps = append(steps, step+"\n\n")
		}
	}
	return steps
}
