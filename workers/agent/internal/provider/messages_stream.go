package provider

import (
	"cmp"
	"encoding/json"
)

// messagesBlock is both the start of a content block and a delta.
type messagesBlock struct {
	Type        string          `json:"type"`
	ID          string          `json:"id"`
	Name        string          `json:"name"`
	Input       json.RawMessage `json:"input"`
	Text        string          `json:"text"`
	Thinking    string          `json:"thinking"`
	Signature   string          `json:"signature"`
	Data        string          `json:"data"`
	PartialJSON string          `json:"partial_json"`
	StopReason  string          `json:"stop_reason"`
}

type messagesUsage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Details    struct {
		Thinking int64 `json:"thinking_tokens"`
	} `json:"output_tokens_details"`
}

type messagesEvent struct {
	Type    string        `json:"type"`
	Index   int           `json:"index"`
	Block   messagesBlock `json:"content_block"`
	Delta   messagesBlock `json:"delta"`
	Usage   messagesUsage `json:"usage"`
	Error   apiError      `json:"error"`
	Message struct {
		Usage messagesUsage `json:"usage"`
	} `json:"message"`
}

type openBlock struct {
	start           messagesBlock
	body, signature []byte
}

type messagesDecoder struct {
	*draft
	blocks  []*openBlock
	byIndex map[int]*openBlock
	stopped bool
}

func (messages) decoder(d *draft) decoder {
	return &messagesDecoder{draft: d, byIndex: map[int]*openBlock{}}
}

func (d *messagesDecoder) event(data []byte) (bool, error) {
	var event messagesEvent
	if err := json.Unmarshal(data, &event); err != nil {
		return false, garbled(data)
	}
	switch event.Type {
	case "message_start":
		d.count(event.Message.Usage)
	case "content_block_start":
		block := &openBlock{start: event.Block}
		d.blocks, d.byIndex[event.Index] = append(d.blocks, block), block
		d.keep(partCost + len(data))
		d.extend(block, event.Block)
	case "content_block_delta":
		block := d.byIndex[event.Index]
		if block == nil {
			return false, garbled(data)
		}
		d.extend(block, event.Delta)
	case "message_delta":
		d.count(event.Usage)
		d.stop(event.Delta.StopReason)
	case "message_stop":
		d.stopped = true
	case "error":
		return false, event.Error.failure(0)
	}
	return d.stopped, nil
}

func (d *messagesDecoder) extend(block *openBlock, delta messagesBlock) {
	piece := delta.Text + delta.Thinking + delta.PartialJSON
	d.keep(len(piece) + len(delta.Signature))
	block.body = append(block.body, piece...)
	block.signature = append(block.signature, delta.Signature...)
	d.show(delta.Text, delta.Thinking)
}

// count takes running totals, of which an event may leave any out.
func (d *messagesDecoder) count(usage messagesUsage) {
	total := &d.Usage
	total.InputTokens = cmp.Or(usage.Input, total.InputTokens)
	total.OutputTokens = cmp.Or(usage.Output, total.OutputTokens)
	total.CacheReadTokens = cmp.Or(usage.CacheRead, total.CacheReadTokens)
	total.CacheWriteTokens = cmp.Or(usage.CacheWrite, total.CacheWriteTokens)
	total.ReasoningTokens = cmp.Or(usage.Details.Thinking, total.ReasoningTokens)
}

func (d *messagesDecoder) finish() bool {
	type signed struct {
		Type      string `json:"type"`
		Thinking  string `json:"thinking"`
		Signature string `json:"signature"`
	}
	type redacted struct {
		Type string `json:"type"`
		Data string `json:"data"`
	}
	for _, block := range d.blocks {
		start, body := block.start, string(block.body)
		switch {
		case start.Type == "text":
			d.add(Part{Text: body})
		case start.Type == "tool_use":
			if body == "" && string(start.Input) != "{}" {
				body = string(start.Input)
			}
			d.add(Part{Call: &Call{ID: start.ID, Name: start.Name, Args: body}})
		case start.Type == "thinking" && len(block.signature) > 0:
			d.add(Part{Reasoning: string(encode(signed{start.Type, body, string(block.signature)}))})
		case start.Type == "redacted_thinking":
			d.add(Part{Reasoning: string(encode(redacted{start.Type, start.Data}))})
		}
	}
	return d.stopped
}
