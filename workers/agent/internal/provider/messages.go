package provider

import "encoding/json"

// messages is Anthropic's Messages API.
type messages struct{ Config }

type messagesTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
}

type toolUse struct {
	Type  string          `json:"type"`
	ID    string          `json:"id"`
	Name  string          `json:"name"`
	Input json.RawMessage `json:"input"`
}

type toolResult struct {
	Type    string          `json:"type"`
	ID      string          `json:"tool_use_id"`
	Content json.RawMessage `json:"content"`
	IsError bool            `json:"is_error,omitempty"`
}

func (m messages) head() []byte {
	request := struct {
		Model     string         `json:"model,omitempty"`
		Version   string         `json:"anthropic_version,omitempty"`
		MaxTokens int            `json:"max_tokens"`
		Stream    bool           `json:"stream"`
		Thinking  *thinking      `json:"thinking,omitempty"`
		Output    *outputConfig  `json:"output_config,omitempty"`
		Tools     []messagesTool `json:"tools,omitempty"`
		System    []textBlock    `json:"system"`
		Messages  [0]struct{}    `json:"messages"`
	}{Model: m.Model.ID, MaxTokens: claudeMaxTokens(m.Config), Stream: true, System: cachedText(m.System)}
	if m.Model.Provider == "vertex" { // which has the model in its path
		request.Model, request.Version = "", "vertex-2023-10-16"
	}
	request.Thinking, request.Output = claudeThinking(m.Model.ID, m.Model.Reasoning, request.MaxTokens)
	for _, tool := range m.Tools {
		request.Tools = append(request.Tools, messagesTool(tool))
	}
	return encode(request)
}

func (messages) marks() bool { return true }

func (messages) prompt(text string, images []Image) []byte {
	return encode(illustrated(textBlock{Type: "text", Text: text}, images, Image.forMessages))
}

func (messages) answer(answer Answer) [][]byte {
	var blocks []json.RawMessage
	for _, part := range answer.Parts {
		switch {
		case part.Call != nil:
			blocks = append(blocks, encode(toolUse{"tool_use", part.Call.ID, part.Call.Name, []byte(part.Call.Args)}))
		case part.Reasoning != "":
			blocks = append(blocks, []byte(part.Reasoning))
		default:
			blocks = append(blocks, encode(textBlock{Type: "text", Text: part.Text}))
		}
	}
	return [][]byte{encode(message[[]json.RawMessage]{Role: "assistant", Content: blocks})}
}

func (messages) results(results []Result) [][]byte {
	blocks := make([]toolResult, len(results))
	for i, result := range results {
		blocks[i] = toolResult{"tool_result", result.ID, encode(result.text()), result.IsError}
		if len(result.Images) > 0 { // one that is marked as an error may hold only text
			content := illustrated(textBlock{Type: "text", Text: result.labelled()}, result.Images, Image.forMessages).Content
			blocks[i].Content, blocks[i].IsError = encode(content), false
		}
	}
	return [][]byte{encode(message[[]toolResult]{Role: "user", Content: blocks})}
}
