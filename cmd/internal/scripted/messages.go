package scripted

import "strings"

const maxCacheMarks = 4

func (c *checker) messages(extra []string) {
	top := c.top
	if c.Header.Get("Anthropic-Version") == "" {
		c.fail("anthropic-version", "header is required")
	}
	top.only(`model messages max_tokens system tools tool_choice thinking stream metadata stop_sequences temperature
		top_k top_p cache_control output_config service_tier container inference_geo speed diagnostics`, extra...)
	top.need("max_tokens")
	limit := field[int](top, "max_tokens")
	if limit < 1 {
		top.fail("max_tokens", "must be at least 1")
	}
	if top.has("thinking") {
		t := top.child("thinking")
		if budget := field[int](t, "budget_tokens"); t.filled("type") == "enabled" && (budget < 1024 || budget >= limit) {
			t.fail("budget_tokens", "must be at least 1024 and less than max_tokens")
		}
	}
	c.mark(top)
	for _, t := range top.list("tools") {
		t.only("name description input_schema type strict cache_control eager_input_streaming defer_loading allowed_callers input_examples")
		c.mark(t)
		c.tool(t, "input_schema")
	}
	if top.isText("system") {
		c.system(top.text("system"))
	} else {
		for _, b := range top.list("system") {
			c.system(c.textBlock(b))
		}
	}

	// Neighbours with one role count as one message.
	previous := ""
	for _, m := range top.filledList("messages") {
		m.only("role content")
		role := m.text("role")
		if role != "user" && role != "assistant" {
			m.fail("role", "%q is not allowed here", role)
		}
		if role == "assistant" && previous != role {
			c.settled(m.at)
		}
		previous = role
		if m.isText("content") {
			c.blockText(m.at, role, m.filled("content"))
			continue
		}
		for _, b := range m.filledList("content") {
			c.block(role, b)
		}
	}
	c.settled("body.messages")
	if previous == "assistant" {
		top.fail("messages", "must end with a user message")
	}
}

func (c *checker) mark(o object) {
	if !o.has("cache_control") {
		return
	}
	mark := o.child("cache_control")
	mark.only("type ttl")
	if mark.text("type") != "ephemeral" {
		mark.fail("type", `must be "ephemeral"`)
	}
	if c.marks++; c.marks > maxCacheMarks {
		o.fail("cache_control", "at most %d blocks may have cache_control", maxCacheMarks)
	}
}

func (c *checker) textBlock(b object) string {
	b.only("type text cache_control citations")
	if b.text("type") != "text" {
		b.fail("type", `must be "text"`)
	}
	c.mark(b)
	return b.filled("text")
}

func (c *checker) blockText(at, role, text string) {
	if role == "user" {
		c.settled(at)
	}
	c.say(role, text)
}

func (c *checker) block(role string, b object) {
	switch kind := b.text("type"); role + " " + kind {
	case "user text", "assistant text":
		c.blockText(b.at, role, c.textBlock(b))
	case "user image", "user document":
		if source := b.child("source"); kind == "image" {
			source.only("type media_type data")
			source.image(source.text("media_type"), source.text("data"))
		}
		c.mark(b)
	case "assistant thinking":
		b.only("type thinking signature")
		if b.filled("signature") != c.signature(b.text("thinking")) {
			b.fail("signature", "invalid signature: the reasoning, or something before it, was changed")
		}
	case "assistant redacted_thinking":
		b.only("type data")
		b.filled("data")
	case "assistant tool_use":
		b.only("type id name input cache_control caller toolset_name")
		c.mark(b)
		b.child("input")
		c.call(b.at, Call{ID: b.name("id", 256), Name: b.filled("name"), Args: string(b.fields["input"])})
	case "user tool_result":
		c.toolResult(b)
	default:
		b.fail("type", "%q is not allowed in a message from the %s", kind, role)
	}
}

func (c *checker) toolResult(b object) {
	b.only("type tool_use_id content is_error cache_control toolset_name")
	c.mark(b)
	var text strings.Builder
	if b.isText("content") {
		text.WriteString(b.text("content"))
	} else {
		for _, part := range b.list("content") {
			if kind := part.text("type"); kind != "image" && kind != "document" {
				text.WriteString(c.textBlock(part))
			} else if field[bool](b, "is_error") {
				b.fail("content", "must all be text if is_error is true")
			} else if source := part.child("source"); kind == "image" {
				source.image(source.text("media_type"), source.text("data"))
			}
		}
	}
	isError := field[bool](b, "is_error")
	if isError && text.Len() == 0 {
		b.fail("content", "must not be empty if is_error is true")
	}
	c.result(b.at, b.filled("tool_use_id"), text.String(), isError)
}

func messagesStream(c *checker, r Reply) (s stream) {
	usage := doc{"input_tokens": r.Usage.Input, "cache_read_input_tokens": r.Usage.Cached, "cache_creation_input_tokens": 0, "output_tokens": 1}
	s.event("message_start", doc{"message": doc{
		"id": newID("msg_"), "type": "message", "role": "assistant", "model": c.Model,
		"content": []doc{}, "stop_reason": nil, "stop_sequence": nil, "usage": usage,
	}})
	s.event("ping", doc{})

	index := 0
	delta := func(kind, name string, pieces ...string) {
		for _, p := range pieces {
			s.event("content_block_delta", doc{"index": index, "delta": doc{"type": kind, name: p}})
		}
	}
	start := func(block doc) { s.event("content_block_start", doc{"index": index, "content_block": block}) }
	stop := func() {
		s.event("content_block_stop", doc{"index": index})
		index++
	}
	if r.Reasoning != "" {
		start(doc{"type": "thinking", "thinking": "", "signature": ""})
		delta("thinking_delta", "thinking", pieces(r.Reasoning)...)
		delta("signature_delta", "signature", c.signature(r.Reasoning))
		stop()
	}
	if r.Text != "" {
		start(doc{"type": "text", "text": ""})
		delta("text_delta", "text", pieces(r.Text)...)
		stop()
	}
	reason := "end_turn"
	for _, call := range r.Calls {
		start(doc{"type": "tool_use", "id": call.ID, "name": call.Name, "input": doc{}, "caller": doc{"type": "direct"}})
		delta("input_json_delta", "partial_json", "")
		delta("input_json_delta", "partial_json", pieces(call.Args)...)
		stop()
		reason = "tool_use"
	}

	if r.Fault == Overloaded {
		s.event("error", doc{"error": doc{"type": "overloaded_error", "message": "Overloaded"}})
	}
	if r.Fault != 0 {
		return s
	}
	if r.OutOfTokens {
		reason = "max_tokens"
	}
	usage["output_tokens"] = r.Usage.Output
	s.event("message_delta", doc{"delta": doc{"stop_reason": reason, "stop_sequence": nil}, "usage": usage})
	s.event("message_stop", doc{})
	return s
}
