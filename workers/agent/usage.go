package agent

import (
	"fmt"

	"bulkhead/workers/sdk/wire"
)

// charge counts a request's usage, also when its answer is dropped: it is billed all the same.
func (t *turn) charge(usage wire.Usage) {
	usage.Cost = t.info.Bill(t.model, usage)
	t.spent.Add(usage)
	t.unrecorded.Add(usage)
}

// bill counts one answer against the turn's limit, and returns all the usage that no record has yet.
func (t *turn) bill() *wire.Usage {
	t.spent.Requests++
	usage := t.unrecorded
	usage.Requests, usage.Window, t.unrecorded = 1, t.window(), wire.Usage{}
	usage.Unpriced = usage.Unpriced || t.info.Price == nil && usage.Cost == 0
	return &usage
}

// counted is the tokens in a request.
func counted(usage wire.Usage) int64 {
	return usage.InputTokens + usage.CacheReadTokens + usage.CacheWriteTokens
}

func (t *turn) checkPriced(priced bool) {
	if t.left.MaxCost > 0 && !priced {
		t.warnOnce("price", fmt.Sprintf("the cost limit cannot be kept: the price of %s is not known\n"+
			"Give the model's price in your settings, or limit the turn with --max-turns.", t.model.ID))
	}
}

// checkWindow looks at the tokens counted for a request of size bytes. Ollama
// silently drops what does not fit its window, and counts only the rest.
func (t *turn) checkWindow(size int, usage wire.Usage) {
	counted := counted(usage)
	if counted == 0 && t.left.MaxCost > 0 {
		t.warnOnce("usage", "the cost limit cannot be kept: the provider does not count tokens\nLimit the turn with --max-turns.")
	}
	if name := t.model.Provider; name != "ollama" && name != "compatible" {
		return
	}
	// Code and prose take 3 to 5 bytes a token. Less proof is needed when the
	// count is a likely window, which is a multiple of 2,048.
	bytesPerToken := int64(7)
	if (counted+8)%2048 <= 16 {
		bytesPerToken = 5
	}
	if counted >= 1000 && int64(size) > counted*bytesPerToken {
		t.warnOnce("window", fmt.Sprintf("the server seems to be dropping part of the conversation: about %d tokens were sent and %d counted\n"+
			"Ollama does this silently when its context window is too small, as its default of 4096 is.\n"+
			"Restart it with OLLAMA_CONTEXT_LENGTH=32768 or more, or raise the model's num_ctx.", size/4, counted))
	}
}
