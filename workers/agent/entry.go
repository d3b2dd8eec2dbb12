package agent

import (
	"slices"

	"bulkhead/workers/agent/internal/auto"
	"bulkhead/workers/agent/internal/fence"
	"bulkhead/workers/agent/internal/guard"
	"bulkhead/workers/agent/internal/provider"
	"bulkhead/workers/sdk/wire"
)

const neverRan = "The call did not run: the turn was cut short before it could start."

// entry is a message to the model, or an answer with the outcomes of its calls.
type entry struct {
	from   speaker
	prompt string
	images []provider.Image
	// said is the user's own words in prompt, without what was attached.
	said string

	answer   *provider.Answer
	outcomes map[string]wire.Outcome
	// shown has the outcomes' images, which they themselves no longer hold.
	shown map[string]shown
	// nudge follows the last result.
	nudge string
	// counted is the tokens of the request that was answered, if the provider counted them.
	counted int64
	// unfenced marks an answer from a release without fences. Its results must go as they went then.
	unfenced bool
}

// speaker is who a message is from.
type speaker uint8

const (
	fromUser speaker = iota
	fromBulkhead
	fromCompaction
)

// add keeps an outcome, with its images checked.
func (e *entry) add(outcome wire.Outcome) {
	if len(outcome.Images) > 0 {
		if e.shown == nil {
			e.shown = map[string]shown{}
		}
		e.shown[outcome.Ref], outcome.Images = check(outcome.Images), nil
	}
	e.outcomes[outcome.Ref] = outcome
}

// final reports whether the entry is an answer with no calls.
func (e entry) final() bool { return e.answer != nil && len(e.answer.Calls()) == 0 }

// calls lists the model's own calls, with what they came to.
func (e entry) calls() []guard.Call {
	var calls []guard.Call
	for _, call := range e.answer.Calls() {
		outcome, answered := e.outcomes[call.ID]
		if !answered {
			outcome = wire.Outcome{Text: neverRan, IsError: true}
		}
		calls = append(calls, guard.Call{Tool: call.Name, Args: call.Args, Result: outcome.Text, Failed: outcome.IsError})
	}
	return calls
}

// results has one result for each call, under the id that the call is sent with.
// What the agent's own calls found goes with the calls that led to them.
func (e entry) results(sent []*provider.Call, given auto.Given, blind bool) []provider.Result {
	if len(sent) == 0 {
		return nil
	}
	own, calls, lastEdit := e.answer.Calls(), e.calls(), 0
	results := make([]provider.Result, len(calls))
	for i, call := range calls {
		if fence.Outside(call.Tool) && !e.unfenced {
			call.Result = fence.Wrap(call.Tool, call.Result)
		} else if call.Tool == "find_definition" {
			call.Result += auto.Defined(e.outcomes, own[i].ID)
		}
		if guard.Edits(call.Tool) && (!call.Failed || !guard.Edits(calls[lastEdit].Tool)) {
			lastEdit = i
		}
		pictures := e.shown[own[i].ID]
		if blind {
			pictures = pictures.without(imagesUnseen)
		}
		results[i] = provider.Result{ID: sent[i].ID, Text: call.Result + pictures.note, IsError: call.Failed, Images: pictures.images}
	}
	results[lastEdit].Text += auto.Found(e.outcomes[auto.After]) + auto.Served(e.outcomes)
	if outcome, asked := e.outcomes[auto.Instructions]; asked {
		results[max(0, slices.IndexFunc(calls, func(c guard.Call) bool { return auto.OnFiles(c.Tool) }))].Text += given.Tell(outcome)
	}
	results[len(results)-1].Text += e.nudge
	return results
}

// An image is reckoned at about 1,600 tokens, and the wrapping of a message or a call at a few.
const (
	imageSize    = 5600
	wrappingSize = 48
)

// size is about how many bytes of text the model reads: of the message or answer, and of its results.
func (e entry) size() (own, results int) {
	own = wrappingSize + len(e.prompt) + imageSize*len(e.images)
	if e.answer == nil {
		return own, 0
	}
	for _, part := range e.answer.Parts {
		if own += len(part.Text); part.Call != nil {
			own += wrappingSize + len(part.Call.Args)
		}
	}
	for _, outcome := range e.outcomes {
		results += len(outcome.Text)
	}
	images, _ := e.resultImages()
	return own, results + imageSize*images
}
