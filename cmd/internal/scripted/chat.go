package scripted

import "time"

func (c *checker) chat(extra []string) {
	top := c.top
	top.only(`model messages tools tool_choice parallel_tool_calls max_tokens max_completion_tokens reasoning_effort stream
		stream_options temperature top_p n stop seed frequency_penalty presence_penalty logit_bias logprobs top_logprobs
		response_format verbosity store metadata user safety_identifier service_tier prediction modalities
		prompt_cache_key prompt_cache_options prompt_cache_retention`, extra...)
	if top.has("tools") {
		for _, t := range top.filledList("tools") {
			t.only("type function")
			f := function(t)
			f.only("name description parameters strict")
			c.tool(f, "parameters")
		}
	}
	for _, m := range top.filledList("messages") {
		role := m.text("role")
		if role != "tool" {
			c.settled(m.at)
		}
		switch role {
		case "system", "developer", "user":
			m.only("role content name")
			c.say(role, m.parts("content", "text", "image_url", "input_audio", "file"))
		case "assistant":
			c.chatAnswer(m)
		case "tool":
			m.only("role content tool_call_id name")
			c.result(m.at, m.filled("tool_call_id"), m.parts("content", "text"), false)
		default:
			m.fail("role", "%q is not allowed here", role)
		}
	}
}

func function(o object) object {
	if o.text("type") != "function" {
		o.fail("type", `must be "function"`)
	}
	return o.child("function")
}

// chatAnswer takes the reasoning fields that some compatible servers need back.
func (c *checker) chatAnswer(m object) {
	m.only("role content name refusal tool_calls reasoning_content reasoning reasoning_details")
	if m.has("content") || !m.has("tool_calls") {
		if text := m.parts("content", "text", "refusal"); text != "" {
			c.say("assistant", text)
		}
	}
	if !m.has("tool_calls") {
		return
	}
	for _, call := range m.filledList("tool_calls") {
		call.only("id type function extra_content")
		f := function(call)
		f.need("arguments")
		c.call(call.at, Call{ID: call.filled("id"), Name: f.name("name", 128), Args: f.text("arguments")})
	}
}

func chatStream(c *checker, r Reply) (s stream) {
	chunk := doc{"id": newID("chatcmpl-"), "object": "chat.completion.chunk", "created": time.Now().Unix(), "model": c.Model}
	choice := doc{"index": 0, "logprobs": nil, "finish_reason": nil}
	chunk["choices"] = []doc{choice}
	delta := func(d doc) {
		choice["delta"] = d
		s.data(encode(chunk))
	}
	delta(doc{"role": "assistant", "content": ""})
	for _, p := range pieces(r.Reasoning) {
		delta(doc{"reasoning_content": p})
	}
	for _, p := range pieces(r.Text) {
		delta(doc{"content": p})
	}
	reason := "stop"
	for i, call := range r.Calls {
		delta(doc{"tool_calls": []doc{{"index": i, "id": call.ID, "type": "function", "function": doc{"name": call.Name, "arguments": ""}}}})
		for _, p := range pieces(call.Args) {
			delta(doc{"tool_calls": []doc{{"index": i, "function": doc{"arguments": p}}}})
		}
		reason = "tool_calls"
	}

	if r.Fault == Overloaded {
		s.data(errorBody(Chat, 503, "Overloaded"))
	}
	if r.Fault != 0 {
		return s
	}
	if r.OutOfTokens {
		reason = "length"
	}
	choice["finish_reason"] = reason
	delta(doc{})
	if c.top.has("stream_options") && field[bool](c.top.child("stream_options"), "include_usage") {
		u := r.Usage
		chunk["choices"] = []doc{}
		chunk["usage"] = doc{
			"prompt_tokens": u.Input + u.Cached, "prompt_tokens_details": doc{"cached_tokens": u.Cached},
			"completion_tokens": u.Output, "total_tokens": u.Input + u.Cached + u.Output,
		}
		s.data(encode(chunk))
	}
	s.data("[DONE]")
	return s
}
