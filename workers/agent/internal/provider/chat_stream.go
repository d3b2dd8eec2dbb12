package provider

import (
	"cmp"
	"encoding/json"
	"strings"
)

type chatUsage struct {
	Prompt        int64        `json:"prompt_tokens"`
	Completion    int64        `json:"completion_tokens"`
	Total         int64        `json:"total_tokens"`
	PromptDetails tokenDetails `json:"prompt_tokens_details"`
	OutputDetails tokenDetails `json:"completion_tokens_details"`
	DeepSeekHits  int64        `json:"prompt_cache_hit_tokens"`
	TogetherHits  int64        `json:"cached_tokens"`
	// Cost is a number at OpenRouter, and other things elsewhere.
	Cost json.RawMessage `json:"cost"`
}

type callDelta struct {
	Index int `json:"index"`
	chatCall
}

type chatDelta struct {
	Content   string            `json:"content"`
	Refusal   string            `json:"refusal"`
	Thought   string            `json:"reasoning_content"`
	Reasoning string            `json:"reasoning"`
	Details   []reasoningDetail `json:"reasoning_details"`
	Calls     []callDelta       `json:"tool_calls"`
}

type chatChunk struct {
	Choices []struct {
		Delta  chatDelta `json:"delta"`
		Finish string    `json:"finish_reason"`
	} `json:"choices"`
	Usage *chatUsage `json:"usage"`
	Groq  struct {
		Usage *chatUsage `json:"usage"`
	} `json:"x_groq"`
	Error *apiError `json:"error"`
}

type openCall struct {
	Call
	args []byte
}

type chatDecoder struct {
	*draft
	chat          chat
	text, thought strings.Builder
	details       reasoningDetails
	calls         []*openCall
	byIndex       map[int]*openCall
	stopped       bool
}

func (c chat) decoder(d *draft) decoder {
	return &chatDecoder{draft: d, chat: c, byIndex: map[int]*openCall{}}
}

func (d *chatDecoder) event(data []byte) (bool, error) {
	if string(data) == doneEvent {
		return true, nil
	}
	var chunk chatChunk
	if err := json.Unmarshal(data, &chunk); err != nil {
		return false, garbled(data)
	}
	if chunk.Error != nil {
		return false, chunk.Error.failure(0)
	}
	if usage := cmp.Or(chunk.Usage, chunk.Groq.Usage); usage != nil {
		d.count(*usage)
	}
	if len(chunk.Choices) == 0 {
		return false, nil
	}
	choice := chunk.Choices[0]
	d.extend(choice.Delta)
	switch choice.Finish {
	case "":
	case "error", "insufficient_system_resource":
		return false, &Failure{Kind: Cut, Reason: "the provider gave up on the answer: " + choice.Finish}
	default:
		d.stopped = true
		d.stop(choice.Finish)
	}
	return false, nil // usage comes after the finish reason
}

func (d *chatDecoder) extend(delta chatDelta) {
	text, thought := delta.Content+delta.Refusal, cmp.Or(delta.Thought, delta.Reasoning)
	d.keep(len(text))
	d.text.WriteString(text)
	if d.chat.echoes() {
		d.keep(len(thought))
		d.thought.WriteString(thought)
	}
	d.show(text, thought)
	if delta.Refusal != "" {
		d.Answer.Stop = Refused
	}
	if d.chat.Model.Provider == "openrouter" {
		for _, detail := range delta.Details {
			d.keep(d.details.add(detail))
		}
	}
	for _, call := range delta.Calls {
		d.extendCall(call)
	}
}

func (d *chatDecoder) extendCall(delta callDelta) {
	call := d.byIndex[delta.Index]
	if call == nil || call.isFollowedBy(delta) {
		call = &openCall{}
		d.calls, d.byIndex[delta.Index] = append(d.calls, call), call
		d.keep(partCost)
	}
	before := len(call.ID) + len(call.Name) + len(call.Extra)
	call.ID, call.Name = cmp.Or(call.ID, delta.ID), cmp.Or(call.Name, delta.Function.Name)
	if len(delta.Extra) > 0 && string(delta.Extra) != "null" {
		call.Extra = string(delta.Extra)
	}
	call.args = append(call.args, delta.Function.Arguments...)
	d.keep(len(call.ID) + len(call.Name) + len(call.Extra) - before + len(delta.Function.Arguments))
}

// isFollowedBy tells a new call from more of this one, at the same index: Ollama
// and Gemini put every call at index 0, sometimes with no id. Other servers repeat
// the name, or make up a new id, with each piece of one call.
func (c *openCall) isFollowedBy(delta callDelta) bool {
	next := delta.Function
	if next.Name == "" || c.Name == "" {
		return false
	}
	if next.Name != c.Name || delta.ID != "" && c.ID != "" && delta.ID != c.ID {
		return true
	}
	return strings.HasPrefix(string(next.Arguments), "{") && json.Valid(c.args)
}

func (d *chatDecoder) count(usage chatUsage) {
	input := usage.PromptDetails
	input.Cached = cmp.Or(input.Cached, usage.DeepSeekHits, usage.TogetherHits)
	// Gemini counts its thinking in the total alone.
	hidden := max(0, usage.Total-usage.Prompt-usage.Completion)
	d.countInclusive(usage.Prompt, usage.Completion+hidden, input, cmp.Or(usage.OutputDetails.Reasoning, hidden))
	var cost float64
	if d.chat.Model.Provider == "openrouter" && json.Unmarshal(usage.Cost, &cost) == nil && cost > 0 && cost < maxBill {
		d.Usage.Cost = cost
	}
}

func (d *chatDecoder) finish() bool {
	for _, detail := range d.details.signed() {
		d.add(Part{Reasoning: detail})
	}
	d.Answer.Thought = d.thought.String()
	d.add(Part{Text: d.text.String()})
	for _, call := range d.calls {
		call.Args = string(call.args)
		d.add(Part{Call: &call.Call})
	}
	return d.stopped
}
