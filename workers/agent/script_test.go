package agent

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/sdk/wire"
)

func claude() wire.Model {
	return wire.Model{Provider: "anthropic", Protocol: wire.Messages, ID: "claude-sonnet-4-6"}
}

func gpt() wire.Model { return wire.Model{Provider: "openai", Protocol: wire.Responses, ID: "gpt-5.2"} }

func chat(provider string) wire.Model {
	return wire.Model{Provider: provider, Protocol: wire.ChatCompletions, ID: "anthropic/some-model"}
}

func everyModel() []wire.Model {
	return []wire.Model{claude(), gpt(), chat("compatible"), chat("openrouter")}
}

func eachModel(t *testing.T, test func(*testing.T, wire.Model)) {
	for _, model := range everyModel() {
		t.Run(model.Provider, func(t *testing.T) { test(t, model) })
	}
}

type call struct{ id, name, args string }

// reply is a model's answer, which events writes in any protocol. It takes 100
// plain and 1,000 cached input tokens, and 20 of output.
type reply struct {
	thought, signature, text string
	calls                    []call
	// stop is "", "length" or "refusal".
	stop string
}

func says(model wire.Model, text string) http.HandlerFunc { return reply{text: text}.as(model) }

func reads(model wire.Model, id string) http.HandlerFunc {
	return reply{thought: "hm <b>", signature: "SIG" + id, calls: []call{{id, "read", `{"path": "` + id + `"}`}}}.as(model)
}

func (r reply) as(model wire.Model) http.HandlerFunc { return sse(r.events(model)...) }

func (r reply) events(model wire.Model) []string {
	switch model.Protocol {
	case wire.Messages:
		return r.messages()
	case wire.Responses:
		return r.responses()
	}
	return r.chat()
}

// unfinished lacks the events that end the stream.
func (r reply) unfinished(model wire.Model) []string {
	events := r.events(model)
	return events[:len(events)-map[wire.Protocol]int{wire.Messages: 2, wire.Responses: 1, wire.ChatCompletions: 3}[model.Protocol]]
}

type events []string

// add formats an event, with each value as a JSON string.
func (e *events) add(format string, values ...string) {
	for _, value := range values {
		quoted, _ := json.Marshal(value)
		format = strings.Replace(format, "\x00", string(quoted), 1)
	}
	*e = append(*e, format)
}

const q = "\x00"

func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}

func (r reply) messages() []string {
	e := events{`{"type":"message_start","message":{"usage":{"input_tokens":100,"cache_read_input_tokens":1000,"output_tokens":1}}}`, `{"type":"ping"}`}
	index := -1
	block := func(start, delta, body string, values ...string) {
		index++
		e.add(fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, index, start), values...)
		for _, half := range halves(body) {
			e.add(fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%s:%s}}`, index, delta, q), half)
		}
		if index == 0 && r.signature != "" {
			e.add(`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":`+q+`}}`, r.signature)
		}
		e.add(fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, index))
	}
	if r.thought != "" {
		block(`{"type":"thinking","thinking":""}`, `"type":"thinking_delta","thinking"`, r.thought)
	}
	block(`{"type":"text","text":""}`, `"type":"text_delta","text"`, r.text)
	for _, c := range r.calls {
		block(`{"type":"tool_use","id":`+q+`,"name":`+q+`,"input":{}}`, `"type":"input_json_delta","partial_json"`, c.args, c.id, c.name)
	}
	e.add(`{"type":"message_delta","delta":{"stop_reason":`+q+`},"usage":{"output_tokens":20}}`,
		map[string]string{"": "end_turn", "length": "max_tokens", "refusal": "refusal"}[r.stop])
	return append(e, `{"type":"message_stop"}`)
}

func (r reply) responses() []string {
	e := events{`{"type":"response.created","response":{"error":null,"usage":null,"output":[]}}`}
	const done = `{"type":"response.output_item.done","item":`
	if r.thought != "" {
		e.add(`{"type":"response.reasoning_summary_text.delta","delta":`+q+`}`, r.thought)
		e.add(done+`{"id":"rs_1","type":"reasoning","summary":[],"new_field":1,"encrypted_content":`+q+`}}`, r.signature)
	}
	for _, half := range halves(r.text) {
		e.add(`{"type":"response.output_text.delta","delta":`+q+`}`, half)
	}
	e.add(done+`{"id":"msg_1","type":"message","phase":"commentary","content":[{"type":"output_text","text":`+q+`}]}}`, r.text)
	for _, c := range r.calls {
		e.add(done+`{"id":`+q+`,"type":"function_call","call_id":`+q+`,"name":`+q+`,"arguments":`+q+`}}`, "fc_"+c.id, c.id, c.name, c.args)
	}
	const usage = `"usage":{"input_tokens":1100,"input_tokens_details":{"cached_tokens":1000},"output_tokens":20}}}`
	if r.stop == "" {
		return append(e, `{"type":"response.completed","response":{`+usage)
	}
	e.add(`{"type":"response.incomplete","response":{"incomplete_details":{"reason":`+q+`},`+usage,
		map[string]string{"length": "max_output_tokens", "refusal": "content_filter"}[r.stop])
	return e
}

func delta(fields string) string {
	return `{"choices":[{"index":0,"delta":{` + fields + `},"finish_reason":null}]}`
}

const chatStop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

func (r reply) chat() []string {
	e := events{delta(`"role":"assistant","content":null`)}
	const detail = `"reasoning_details":[{"type":"reasoning.text","format":"anthropic-claude-v1","index":0,`
	if r.thought != "" {
		for _, half := range halves(r.thought) {
			e.add(delta(`"reasoning_content":`+q+`,`+detail+`"text":`+q+`}]`), half, half)
		}
		e.add(delta(detail+`"signature":`+q+`}]`), r.signature)
	}
	for _, half := range halves(r.text) {
		e.add(delta(`"content":`+q), half)
	}
	for i, c := range r.calls {
		e.add(delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"id":%s,"type":"function","function":{"name":%[2]s}}]`, i, q)), c.id, c.name)
	}
	for half := range 2 { // the calls' pieces are interleaved
		for i, c := range r.calls {
			e.add(delta(fmt.Sprintf(`"tool_calls":[{"index":%d,"function":{"arguments":%s}}]`, i, q)), halves(c.args)[half])
		}
	}
	e.add(`{"choices":[{"delta":{},"finish_reason":`+q+`}]}`, map[string]string{"": "stop", "length": "length", "refusal": "content_filter"}[r.stop])
	return append(e, `{"choices":[],"usage":{"prompt_tokens":1100,"completion_tokens":20,"prompt_tokens_details":{"cached_tokens":1000}}}`, "[DONE]")
}

// element is any message, item or block of a request's history.
type element struct {
	Type, Role, ID, Name string
	Content              json.RawMessage
	CallID               string `json:"call_id"`
	ToolUseID            string `json:"tool_use_id"`
	ToolCallID           string `json:"tool_call_id"`
	Text, Arguments      *string
	Function             *element
	ToolCalls            []element `json:"tool_calls"`
}

// accepted fails on what the gateway or a hosted API would reject.
func accepted(t testing.TB, protocol wire.Protocol, body string) {
	t.Helper()
	allowed := strings.Fields("model tools stream " + map[wire.Protocol]string{
		wire.Messages:        "max_tokens system messages thinking output_config",
		wire.Responses:       "instructions input store include reasoning max_output_tokens prompt_cache_key",
		wire.ChatCompletions: "messages stream_options max_tokens max_completion_tokens reasoning_effort",
	}[protocol])
	for key := range parse[map[string]json.RawMessage](t, body) {
		equal(t, slices.Contains(allowed, key), true)
	}
	equal(t, strings.Count(body, cacheMark) <= 4, true)
	request := parse[struct{ Messages, Input []element }](t, body)
	var open []string
	used := map[string]bool{}
	var walk func(element)
	walk = func(e element) {
		switch {
		case e.Type == "tool_use" || e.Type == "function_call" || e.Type == "function":
			id := e.ID
			if e.Type == "function_call" {
				id = e.CallID
			}
			equal(t, id == "" || used[id], false)
			open, used[id] = append(open, id), true
		case e.ToolUseID+e.ToolCallID+e.CallID != "":
			equal(t, len(open) > 0 && open[0] == e.ToolUseID+e.ToolCallID+e.CallID, true)
			open = open[1:]
		case e.Text != nil:
			equal(t, strings.TrimSpace(*e.Text) == "", false)
		case e.Arguments != nil && e.Type == "":
			equal(t, json.Valid([]byte(*e.Arguments)), true)
		}
		if e.Function != nil {
			walk(*e.Function)
		}
		var blocks []element
		_ = json.Unmarshal(e.Content, &blocks) // it may be a string
		for _, inner := range append(blocks, e.ToolCalls...) {
			walk(inner)
		}
		if e.Role == "user" {
			equal(t, len(open), 0)
		}
	}
	for _, e := range append(request.Messages, request.Input...) {
		walk(e)
	}
	equal(t, len(open), 0)
}

const cacheMark = `,"cache_control":{"type":"ephemeral"}`

// wellFormed checks that each request is acceptable and extends the one before it.
func (r *rig) wellFormed() {
	r.t.Helper()
	before := ""
	for _, body := range r.sent() {
		accepted(r.t, r.setup.Model.Protocol, body)
		body = strings.TrimSuffix(strings.ReplaceAll(body, cacheMark, ""), "]}")
		if !strings.HasPrefix(body, before) {
			r.t.Fatalf("this request:\n%s\ndoes not extend:\n%s", body, before)
		}
		before = body
	}
}
