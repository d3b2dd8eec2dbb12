package provider

import (
	"encoding/json"

	"bulkhead/workers/sdk/wire"
)

const (
	// maxAnswer keeps an answer's record under wire.MaxMessage however it is escaped.
	maxAnswer = 2 << 20
	// partCost is charged for each part, so that empty ones are bounded too.
	partCost = 1 << 10
	// maxShown bounds streamed text and reasoning, not all of which is kept.
	maxShown = 8 << 20
	// Counts and bills beyond these are false, and would overflow a sum.
	maxTokens = 1 << 32
	maxBill   = 1e6

	doneEvent = "[DONE]"
)

// Reply is what came of a request. Only Answer needs the request to have succeeded.
type Reply struct {
	Answer Answer
	// Usage has a Cost only if the provider stated one.
	Usage wire.Usage
	// Reached says that the provider answered, if only with an error.
	Reached bool
	// Started says that the model began to write.
	Started bool
}

// Show is given the pieces of an answer as they arrive, one of the two at a time.
type Show func(text, reasoning string)

// draft is a Reply being read.
type draft struct {
	Reply
	sink        Show
	kept, shown int
}

func (d *draft) keep(size int) {
	d.kept += size
	d.Started = d.Started || size > 0
}

func (d *draft) tooLarge() bool { return d.kept > maxAnswer || d.shown > maxShown }

func (d *draft) show(text, reasoning string) {
	d.shown += len(text) + len(reasoning)
	if d.tooLarge() {
		return
	}
	if reasoning != "" {
		d.Started = true
		d.sink("", reasoning)
	}
	if text != "" {
		d.Started = true
		d.sink(text, "")
	}
}

func (d *draft) add(part Part) { d.Answer.Parts = append(d.Answer.Parts, part) }

// stop takes a stop reason of any of the protocols. The others mean Finished.
func (d *draft) stop(reason string) {
	switch reason {
	case "max_tokens", "max_output_tokens", "length":
		d.Answer.Stop = OutOfTokens
	case "model_context_window_exceeded":
		d.Answer.Stop = OutOfRoom
	case "refusal", "content_filter":
		d.Answer.Stop = Refused
	}
}

// countInclusive takes OpenAI's counts, whose input includes cached tokens.
func (d *draft) countInclusive(input, output int64, cache tokenDetails, reasoning int64) {
	d.Usage = wire.Usage{InputTokens: input - cache.Cached - cache.Written, OutputTokens: output,
		CacheReadTokens: cache.Cached, CacheWriteTokens: cache.Written, ReasoningTokens: reasoning}
}

func (d *draft) reply() Reply {
	u := &d.Usage
	for _, count := range []*int64{&u.InputTokens, &u.OutputTokens, &u.CacheReadTokens, &u.CacheWriteTokens, &u.ReasoningTokens} {
		*count = min(max(*count, 0), maxTokens)
	}
	return d.Reply
}

// looseText is a string, or the JSON text of what a server sent in place of one.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = looseText(data)
	return nil
}
