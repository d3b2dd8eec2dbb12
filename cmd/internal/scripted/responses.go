package scripted

import (
	"maps"
	"slices"
	"time"
)

func (c *checker) responses(extra []string) {
	top := c.top
	top.only(`model input instructions tools tool_choice parallel_tool_calls max_output_tokens max_tool_calls reasoning
		include store stream stream_options text temperature top_p top_logprobs truncation metadata user safety_identifier
		prompt prompt_cache_key prompt_cache_options prompt_cache_retention service_tier background context_management`, extra...)
	if top.has("max_output_tokens") && field[int](top, "max_output_tokens") < 16 {
		top.fail("max_output_tokens", "must be at least 16")
	}
	c.system(top.text("instructions"))
	for _, t := range top.list("tools") {
		if t.text("type") != "function" {
			t.fail("type", `must be "function"`)
			continue
		}
		t.only("type name description parameters strict async defer_loading allowed_callers output_schema")
		c.tool(t, "parameters")
	}
	if top.isText("input") {
		c.say("user", top.filled("input"))
		return
	}
	items := top.filledList("input")
	ids := map[string]bool{}
	for i, item := range items {
		id := item.text("id")
		if id != "" && ids[id] {
			item.fail("id", "duplicate item %q", id)
		}
		ids[id] = true
		c.item(item)
		if item.text("type") == "reasoning" && (i+1 == len(items) || items[i+1].text("role") == "user") {
			c.fail(item.at, "reasoning was provided without its required following item")
		}
	}
}

func (c *checker) item(item object) {
	switch kind := item.text("type"); kind {
	case "", "message":
		item.only("type role content id status phase")
		switch role := item.text("role"); role {
		case "assistant":
			c.say(role, item.parts("content", "output_text", "refusal"))
		case "user", "system", "developer":
			c.say(role, item.parts("content", "input_text", "input_image", "input_file"))
		default:
			item.fail("role", "%q is not allowed here", role)
		}
	case "function_call":
		item.only("type id call_id name arguments status async namespace caller")
		item.need("arguments")
		c.call(item.at, Call{ID: item.filled("call_id"), Name: item.name("name", 128), Args: item.text("arguments")})
	case "function_call_output":
		item.only("type id call_id output status name namespace caller")
		c.result(item.at, item.filled("call_id"), item.parts("output", "input_text", "input_image", "input_file"), false)
	case "reasoning":
		item.only("type id summary content encrypted_content status")
		item.need("summary")
		id := item.filled("id")
		if item.has("encrypted_content") {
			if item.text("encrypted_content") != sign(id) {
				item.fail("encrypted_content", "could not be verified")
			}
		} else if c.top.has("store") && !field[bool](c.top, "store") {
			item.fail("id", "item not found: items are not kept when store is false")
		}
	default:
		item.fail("type", "%q is not allowed here", kind)
	}
}

// responseStream numbers its events and keeps the finished items.
type responseStream struct {
	stream
	output []doc
	itemID string
}

func (s *responseStream) emit(kind string, d doc) {
	d["sequence_number"] = len(s.stream)
	s.event(kind, d)
}

// within emits an event about the open item.
func (s *responseStream) within(kind string, d doc) {
	d["item_id"], d["output_index"] = s.itemID, len(s.output)
	s.emit("response."+kind, d)
}

// open starts an item, and returns the function that finishes it with further fields.
func (s *responseStream) open(id string, item doc) func(doc) {
	s.itemID, item["id"] = id, id
	s.emit("response.output_item.added", doc{"output_index": len(s.output), "item": item})
	return func(final doc) {
		maps.Copy(item, final)
		s.emit("response.output_item.done", doc{"output_index": len(s.output), "item": item})
		s.output = append(s.output, item)
	}
}

func (s *responseStream) reasoning(text string, encrypted bool) {
	finish := s.open(newID("rs_"), doc{"type": "reasoning", "summary": []doc{}})
	part := doc{"type": "summary_text", "text": ""}
	s.within("reasoning_summary_part.added", doc{"summary_index": 0, "part": part})
	for _, p := range pieces(text) {
		s.within("reasoning_summary_text.delta", doc{"summary_index": 0, "delta": p})
	}
	part["text"] = text
	s.within("reasoning_summary_text.done", doc{"summary_index": 0, "text": text})
	s.within("reasoning_summary_part.done", doc{"summary_index": 0, "part": part})
	final := doc{"summary": []doc{part}}
	if encrypted {
		final["encrypted_content"] = sign(s.itemID)
	}
	finish(final)
}

func (s *responseStream) message(text string) {
	finish := s.open(newID("msg_"), doc{"type": "message", "role": "assistant", "status": "in_progress", "content": []doc{}})
	part := doc{"type": "output_text", "text": "", "annotations": []doc{}, "logprobs": []doc{}}
	s.within("content_part.added", doc{"content_index": 0, "part": part})
	for _, p := range pieces(text) {
		s.within("output_text.delta", doc{"content_index": 0, "delta": p, "logprobs": []doc{}})
	}
	part["text"] = text
	s.within("output_text.done", doc{"content_index": 0, "text": text, "logprobs": []doc{}})
	s.within("content_part.done", doc{"content_index": 0, "part": part})
	finish(doc{"status": "completed", "content": []doc{part}})
}

func (s *responseStream) call(call Call) {
	finish := s.open(newID("fc_"), doc{"type": "function_call", "status": "in_progress", "call_id": call.ID, "name": call.Name, "arguments": ""})
	for _, p := range pieces(call.Args) {
		s.within("function_call_arguments.delta", doc{"delta": p})
	}
	s.within("function_call_arguments.done", doc{"arguments": call.Args})
	finish(doc{"status": "completed", "arguments": call.Args})
}

func responsesStream(c *checker, r Reply) stream {
	s := responseStream{output: []doc{}}
	response := doc{
		"id": newID("resp_"), "object": "response", "created_at": time.Now().Unix(), "model": c.Model,
		"status": "in_progress", "output": s.output, "error": nil, "incomplete_details": nil, "usage": nil,
	}
	s.emit("response.created", doc{"response": response})
	s.emit("response.in_progress", doc{"response": response})
	if r.Reasoning != "" {
		s.reasoning(r.Reasoning, slices.Contains(field[[]string](c.top, "include"), "reasoning.encrypted_content"))
	}
	if r.Text != "" {
		s.message(r.Text)
	}
	for _, call := range r.Calls {
		s.call(call)
	}

	status := "completed"
	switch {
	case r.Fault == Overloaded:
		status, response["error"] = "failed", doc{"code": "server_error", "message": "Overloaded"}
	case r.Fault != 0:
		return s.stream
	case r.OutOfTokens:
		status, response["incomplete_details"] = "incomplete", doc{"reason": "max_output_tokens"}
	}
	u := r.Usage
	response["status"], response["output"] = status, s.output
	response["usage"] = doc{
		"input_tokens": u.Input + u.Cached, "input_tokens_details": doc{"cached_tokens": u.Cached, "cache_write_tokens": 0},
		"output_tokens": u.Output, "output_tokens_details": doc{"reasoning_tokens": 0}, "total_tokens": u.Input + u.Cached + u.Output,
	}
	s.emit("response."+status, doc{"response": response})
	return s.stream
}
