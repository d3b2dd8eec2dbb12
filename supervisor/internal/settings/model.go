package settings

import (
	"cmp"
	"slices"
	"strings"

	"bulkhead/supervisor/internal/egress"
	"bulkhead/workers/sdk/wire"
)

type preset struct {
	name     string
	protocol wire.Protocol
	baseURL  string
	keyEnv   string
	// A preset with no model is for a server of one's own: its key is optional, and it is never guessed.
	model string
}

// presets are in the order in which their keys are looked for.
var presets = []preset{
	{"anthropic", wire.Messages, "https://api.anthropic.com", "ANTHROPIC_API_KEY", "claude-sonnet-5"},
	{"openai", wire.Responses, "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-5.6-sol"},
	{"gemini", wire.ChatCompletions, "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "gemini-3.1-pro-preview-customtools"},
	{"openrouter", wire.ChatCompletions, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "anthropic/claude-sonnet-5"},
	{"deepseek", wire.ChatCompletions, "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", "deepseek-v4-pro"},
	{"groq", wire.ChatCompletions, "https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai/gpt-oss-120b"},
	{"cerebras", wire.ChatCompletions, "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", "gpt-oss-120b"},
	{"together", wire.ChatCompletions, "https://api.together.ai/v1", "TOGETHER_API_KEY", "openai/gpt-oss-120b"},
	{"ollama", wire.ChatCompletions, "http://localhost:11434/v1", "OLLAMA_API_KEY", ""},
	{"compatible", wire.ChatCompletions, "", "BULKHEAD_API_KEY", ""},
}

func presetNames() (names []string) {
	for _, p := range presets {
		names = append(names, p.name)
	}
	return names
}

// Model says which model to ask, and where. Show the endpoint's Warnings.
func (s Settings) Model() (wire.Model, egress.Endpoint, error) {
	p, err := s.preset()
	if err != nil {
		return wire.Model{}, egress.Endpoint{}, err
	}
	// An address written for one provider must never get another's key.
	own := s.layers.meantFor("provider", p.name)
	id := cmp.Or(get[string](own, "model"), p.model)
	if id == "" {
		return wire.Model{}, egress.Endpoint{}, usage("the provider %s has no default model\nName one with --model, or set model.", p.name)
	}
	model := wire.Model{
		Provider: p.name, Protocol: p.protocol, ID: id,
		Reasoning:       get[string](*s.layers, "reasoning"),
		MaxOutputTokens: get[int](own, "max_output_tokens"),
		EchoReasoning:   p.name == "deepseek",
		Price:           get[*wire.Price](own.meantFor("model", id), "price"),
	}
	if echo := own.top("echo_reasoning"); echo.Value != nil {
		model.EchoReasoning = as[bool](echo)
	}
	endpoint, err := s.endpoint(p, own)
	return model, endpoint, err
}

func (s Settings) preset() (preset, error) {
	if name := get[string](*s.layers, "provider"); name != "" {
		return presets[slices.Index(presetNames(), name)], nil
	}
	names := strings.Join(presetNames(), ", ")
	for _, name := range []string{"base_url", "key_env"} {
		if set := s.layers.top(name); set.Value != nil {
			return preset{}, usage("%s: %s needs a provider, so that no key goes to an address by a guess\nSet provider, or use --provider, with one of: %s.", set.Origin, name, names)
		}
	}
	for _, p := range presets {
		if p.model != "" && s.stack.env.get(p.keyEnv) != "" {
			return p, nil
		}
	}
	return preset{}, usage("no model is set up\nSet ANTHROPIC_API_KEY, OPENAI_API_KEY or another provider's key, or use --provider with one of: %s.\n`bulkhead demo` runs with no key.", names)
}
