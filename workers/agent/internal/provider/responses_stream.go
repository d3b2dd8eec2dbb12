package provider

import (
	"cmp"
	"encoding/json"
	"slices"
)

type responsesItem struct {
	Type      string     `json:"type"`
	ID        string     `json:"id"`
	Phase     string     `json:"phase"`
	CallID    string     `json:"call_id"`
	Name      string     `json:"name"`
	Arguments looseText  `json:"arguments"`
	Encrypted string     `json:"encrypted_content"`
	Summary   []itemText `json:"summary"`
	Content   []itemText `json:"content"`
}

type itemText struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Refusal string `json:"refusal,omitempty"`
}

// reasoningItem is what goes back of an item. A field that a server added would
// have the gateway refuse every later request.
type reasoningItem struct {
	ID        string     `json:"id,omitempty"`
	Type      string     `json:"type"`
	Summary   []itemText `json:"summary"`
	Content   []itemText `json:"content,omitempty"`
	Encrypted string     `json:"encrypted_content"`
}

// ofType keeps the texts of one type, in a list that is never null.
func ofType(kind string, texts []itemText) []itemText {
	return slices.DeleteFunc(append([]itemText{}, texts...), func(text itemText) bool { return text.Type != kind })
}

type tokenDetails struct {
	Cached    int64 `json:"cached_tokens"`
	Written   int64 `json:"cache_write_tokens"`
	Reasoning int64 `json:"reasoning_tokens"`
}

type responsesEvent struct {
	Type     string          `json:"type"`
	Delta    looseText       `json:"delta"`
	Item     json.RawMessage `json:"item"`
	Error    *apiError       `json:"error"`
	Response struct {
		Output     []json.RawMessage `json:"output"`
		Error      apiError          `json:"error"`
		Incomplete struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
		Usage struct {
			Input         int64        `json:"input_tokens"`
			Output        int64        `json:"output_tokens"`
			InputDetails  tokenDetails `json:"input_tokens_details"`
			OutputDetails tokenDetails `json:"output_tokens_details"`
		} `json:"usage"`
	} `json:"response"`
}

// responsesDecoder shows deltas, but builds the answer from whole items alone.
type responsesDecoder struct {
	*draft
	items   []json.RawMessage
	stopped bool
}

func (responses) decoder(d *draft) decoder { return &responsesDecoder{draft: d} }

func (d *responsesDecoder) event(data []byte) (bool, error) {
	if string(data) == doneEvent {
		return true, nil
	}
	var event responsesEvent
	if err := json.Unmarshal(data, &event); err != nil {
		return false, garbled(data)
	}
	if event.Type == "error" || event.Error != nil {
		return false, parseError(data).failure(0)
	}
	switch event.Type {
	case "response.output_text.delta", "response.refusal.delta":
		d.show(string(event.Delta), "")
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		d.show("", string(event.Delta))
	case "response.reasoning_summary_part.done":
		d.show("", "\n\n")
	case "response.output_item.added":
		d.keep(partCost)
	case "response.output_item.done":
		d.keep(partCost + len(event.Item))
		d.items = append(d.items, event.Item)
	case "response.failed":
		return false, event.Response.Error.failure(0)
	case "response.completed", "response.incomplete":
		d.stopped = true
		return true, d.complete(event)
	}
	return false, nil
}

func (d *responsesDecoder) complete(event responsesEvent) error {
	usage := event.Response.Usage
	d.countInclusive(usage.Input, usage.Output, usage.InputDetails, usage.OutputDetails.Reasoning)
	if event.Type == "response.incomplete" {
		d.Answer.Stop = OutOfTokens
		d.stop(event.Response.Incomplete.Reason)
	}
	// Some servers give items only here, and others only as they end.
	if output := event.Response.Output; len(output) > len(d.items) {
		d.items, d.kept = output, 0
		for _, item := range output {
			d.keep(partCost + len(item))
		}
	}
	for _, raw := range d.items {
		var item responsesItem
		if err := json.Unmarshal(raw, &item); err != nil {
			return garbled(raw)
		}
		d.addItem(item)
	}
	return nil
}

func (d *responsesDecoder) addItem(item responsesItem) {
	part := Part{Item: item.ID, Phase: item.Phase}
	if slices.ContainsFunc(d.Answer.Parts, func(other Part) bool { return other.Item == item.ID }) {
		part.Item = ""
	}
	switch {
	case item.Type == "function_call":
		part.Call = &Call{ID: item.CallID, Name: item.Name, Args: string(item.Arguments)}
	case item.Type == "reasoning" && item.Encrypted != "":
		part.Reasoning = string(encode(reasoningItem{item.ID, item.Type,
			ofType("summary_text", item.Summary), ofType("reasoning_text", item.Content), item.Encrypted}))
	case item.Type == "message":
		var text []byte
		for _, content := range item.Content {
			text = append(text, cmp.Or(content.Text, content.Refusal)...)
			if content.Refusal != "" {
				d.Answer.Stop = Refused
			}
		}
		part.Text = string(text)
	default:
		return
	}
	d.add(part)
}

func (d *responsesDecoder) finish() bool { return d.stopped }
