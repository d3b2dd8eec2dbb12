package egress

import (
	"fmt"
	"strings"

	"bulkhead/workers/sdk/wire"
)

// requestShape is all that the agent may send. It is an allowlist at every
// depth, so whatever a provider adds later is refused until it is listed here.
func requestShape(model wire.Model) (shape, error) {
	switch model.Protocol {
	case wire.Messages:
		if model.Provider == "vertex" {
			// The model is in the path, which is the gateway's own, and the body may name none.
			return messagesShape("anthropic_version", scalar), nil
		}
		return messagesShape("model", oneOf(model.ID)), nil
	case wire.Responses:
		return responsesShape(oneOf(model.ID)), nil
	case wire.ChatCompletions:
		return chatShape(oneOf(model.ID)), nil
	case wire.Embeddings:
		return object("encoding_format", fields{"model": oneOf(model.ID), "input": list(scalar)}, "model"), nil
	}
	return nil, fmt.Errorf("unknown model protocol %q", model.Protocol)
}

// inline is a URL that holds its own content, so that nothing is fetched.
func inline() shape {
	return token('"', func(url string) bool { return strings.HasPrefix(url, "data:") })
}

func cacheControl() shape { return object("type ttl", nil) }

func messagesShape(needed string, value shape) shape {
	cache := cacheControl()
	source := object("media_type data", fields{"type": oneOf("base64", "text")}, "type")
	part := object("text title", fields{"type": oneOf("text", "image", "document"), "source": source, "cache_control": cache}, "type")
	parts := textOr(scalar, list(part))
	block := object("text title id name tool_use_id is_error thinking signature data", fields{
		"type":          oneOf("text", "image", "document", "tool_use", "tool_result", "thinking", "redacted_thinking"),
		"source":        source,
		"input":         data,
		"content":       parts,
		"caller":        object("", fields{"type": oneOf("direct")}),
		"cache_control": cache,
	}, "type")
	return object("max_tokens stream temperature", fields{
		needed:     value,
		"system":   parts,
		"messages": list(object("role", fields{"content": textOr(scalar, list(block))})),
		"tools": list(object("name description strict eager_input_streaming",
			fields{"type": oneOf("custom"), "input_schema": data, "cache_control": cache}, "input_schema")),
		"tool_choice":   object("name disable_parallel_tool_use", fields{"type": oneOf("auto", "any", "tool", "none")}),
		"thinking":      object("type budget_tokens display", nil),
		"output_config": object("effort", fields{"format": object("type", fields{"schema": data})}),
		"cache_control": cache,
	}, needed)
}

func responsesShape(model shape) shape {
	function := oneOf("function")
	parts := textOr(scalar, list(object("text refusal detail filename", fields{
		"type":        oneOf("input_text", "output_text", "refusal", "summary_text", "reasoning_text", "input_image", "input_file"),
		"image_url":   inline(),
		"file_data":   inline(),
		"annotations": list(oneOf()),
		"logprobs":    list(oneOf()),
	}, "type")))
	// An item that has an id and no body of its own refers to one that the provider stores.
	item := object("role id status phase call_id name arguments encrypted_content signature format", fields{
		"type":    oneOf("message", "function_call", "function_call_output", "reasoning"),
		"content": parts,
		"summary": parts,
		"output":  parts,
	}, "type or role", "content or arguments or output or encrypted_content")
	return object("instructions parallel_tool_calls stream max_output_tokens prompt_cache_key temperature", fields{
		"model":       model,
		"input":       textOr(scalar, list(item)),
		"tools":       list(object("name description strict", fields{"type": function, "parameters": data}, "type")),
		"tool_choice": textOr(oneOf("auto", "none", "required"), object("name", fields{"type": function}, "type")),
		"store":       token('f', func(string) bool { return true }),
		"include":     list(oneOf("reasoning.encrypted_content")),
		"reasoning":   object("effort summary", nil),
		"text":        object("verbosity", fields{"format": object("type name description strict", fields{"schema": data})}),
	}, "model", "store")
}

func chatShape(model shape) shape {
	function := oneOf("function")
	part := object("text refusal", fields{
		"type":          oneOf("text", "refusal", "image_url"),
		"image_url":     object("detail", fields{"url": inline()}),
		"cache_control": cacheControl(),
	}, "type")
	// extra_content (Gemini) and reasoning_details (OpenRouter) are signed reasoning, sent back as it came.
	call := object("id index", fields{"type": function, "function": object("name arguments", nil), "extra_content": data})
	message := object("role name tool_call_id refusal reasoning reasoning_content", fields{
		"content":           textOr(scalar, list(part)),
		"tool_calls":        list(call),
		"extra_content":     data,
		"reasoning_details": data,
	})
	tool := object("", fields{"type": function, "function": object("name description strict", fields{"parameters": data})}, "type")
	return object("parallel_tool_calls stream max_tokens max_completion_tokens reasoning_effort temperature", fields{
		"model":          model,
		"messages":       list(message),
		"tools":          list(tool),
		"tool_choice":    textOr(oneOf("auto", "none", "required"), tool),
		"stream_options": object("include_usage include_obfuscation", nil),
	}, "model")
}
