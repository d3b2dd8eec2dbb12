package provider

import (
	"encoding/json"
	"slices"
)

// responses is OpenAI's Responses API, used with nothing stored at the provider.
type responses struct{ Config }

type responsesTool struct {
	Type string `json:"type"`
	function
	// Strict is on unless sent, and makes every optional argument required.
	Strict bool `json:"strict"`
}

type responsesReasoning struct {
	Effort  string `json:"effort"`
	Summary string `json:"summary,omitempty"`
}

type outputText struct {
	Type        string      `json:"type"`
	Text        string      `json:"text"`
	Annotations [0]struct{} `json:"annotations"`
}

type outputMessage struct {
	Type    string       `json:"type"`
	ID      string       `json:"id,omitempty"`
	Role    string       `json:"role"`
	Status  string       `json:"status"`
	Phase   string       `json:"phase,omitempty"`
	Content []outputText `json:"content"`
}

type functionCall struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type functionOutput struct {
	Type   string          `json:"type"`
	CallID string          `json:"call_id"`
	Output json.RawMessage `json:"output"`
}

func (r responses) head() []byte {
	request := struct {
		Model        string              `json:"model"`
		Stream       bool                `json:"stream"`
		Store        bool                `json:"store"`
		MaxTokens    int                 `json:"max_output_tokens,omitempty"`
		CacheKey     string              `json:"prompt_cache_key,omitempty"`
		Include      []string            `json:"include,omitempty"`
		Reasoning    *responsesReasoning `json:"reasoning,omitempty"`
		Tools        []responsesTool     `json:"tools,omitempty"`
		Instructions string              `json:"instructions"`
		Input        [0]struct{}         `json:"input"`
	}{Model: r.Model.ID, Stream: true, MaxTokens: r.Model.MaxOutputTokens, CacheKey: r.CacheKey, Instructions: r.System}
	// Summaries need a verified organisation, so they are not asked for by default.
	if effort := r.effort(); effort != "" {
		request.Reasoning = &responsesReasoning{Effort: effort}
		if r.Model.Reasoning != "off" {
			request.Reasoning.Summary = "auto"
		}
	}
	if r.Info.Reasons || request.Reasoning != nil {
		request.Include = []string{"reasoning.encrypted_content"}
	}
	for _, tool := range r.Tools {
		request.Tools = append(request.Tools, responsesTool{Type: "function", function: function(tool)})
	}
	return encode(request)
}

// effort is the user's reasoning level in OpenAI's words, or empty to send none.
func (c Config) effort() string {
	level, efforts := c.Model.Reasoning, c.Info.Efforts
	switch {
	case c.Info.Context > 0 && !c.Info.Reasons:
		return ""
	case level != "off":
		return level
	case len(efforts) == 0 || slices.Contains(efforts, "none"):
		return "none"
	case slices.Contains(efforts, "low"):
		return "low" // the catalogue lists "minimal" for models that refuse it
	}
	return efforts[0]
}

func (responses) marks() bool { return false }

func (responses) prompt(text string, images []Image) []byte {
	return encode(struct {
		Type string `json:"type"`
		message[[]json.RawMessage]
	}{"message", illustrated(textBlock{Type: "input_text", Text: text}, images, Image.forResponses)})
}

func (responses) answer(answer Answer) [][]byte {
	var items [][]byte
	reasoned := false
	for _, part := range answer.Parts {
		// An id ties an item to the reasoning before it, and is refused without that.
		if !reasoned {
			part.Item = ""
		}
		switch {
		case part.Call != nil:
			items = append(items, encode(functionCall{"function_call", part.Item, part.Call.ID, part.Call.Name, part.Call.Args}))
		case part.Reasoning != "":
			items, reasoned = append(items, encode(json.RawMessage(part.Reasoning))), true
		default:
			content := []outputText{{Type: "output_text", Text: part.Text}}
			items = append(items, encode(outputMessage{"message", part.Item, "assistant", "completed", part.Phase, content}))
		}
	}
	return items
}

func (responses) results(results []Result) [][]byte {
	items := make([][]byte, len(results))
	for i, result := range results {
		output := encode(result.labelled())
		if len(result.Images) > 0 {
			output = encode(illustrated(textBlock{Type: "input_text", Text: result.labelled()}, result.Images, Image.forResponses).Content)
		}
		items[i] = encode(functionOutput{"function_call_output", result.ID, output})
	}
	return items
}
