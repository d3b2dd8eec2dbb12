package settings

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/vault"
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
		Reasoning:       get[string](s.layers, "reasoning"),
		MaxOutputTokens: get[int](own, "max_output_tokens"),
		EchoReasoning:   p.name == "deepseek",
		Price:           get[*wire.Price](own.meantFor("model", id), "price"),
	}
	if echo, ok := own.top("echo_reasoning").value.(bool); ok {
		model.EchoReasoning = echo
	}
	endpoint, err := s.endpoint(p, own)
	return model, endpoint, err
}

func (s Settings) preset() (preset, error) {
	if name := get[string](s.layers, "provider"); name != "" {
		return presets[slices.Index(presetNames(), name)], nil
	}
	names := strings.Join(presetNames(), ", ")
	for _, name := range []string{"base_url", "key_env"} {
		if set := s.layers.top(name); set.value != nil {
			return preset{}, usage("%s: %s needs a provider, so that no key goes to an address by a guess\nSet provider, or use --provider, with one of: %s.", set.origin, name, names)
		}
	}
	for _, p := range presets {
		if p.model != "" && s.stack.env.get(p.keyEnv) != "" {
			return p, nil
		}
	}
	return preset{}, usage("no model is set up\nSet ANTHROPIC_API_KEY, OPENAI_API_KEY or another provider's key, or use --provider with one of: %s.\n`bulkhead demo` runs with no key.", names)
}

func (s Settings) endpoint(p preset, own layers) (e egress.Endpoint, err error) {
	base := get[*url.URL](own, "base_url")
	if base == nil {
		if base, err = baseURL(p.baseURL); err != nil {
			return e, usage("the provider %s needs an address\nGive one with --base-url, such as http://localhost:8080/v1, or set base_url.", p.name)
		}
	}
	suffix := &url.URL{Path: "/" + string(p.protocol)}
	e.AuthHeader = "Authorization"
	if p.protocol == wire.Messages {
		e.AuthHeader = "X-Api-Key"
		if !strings.HasSuffix(strings.TrimRight(base.Path, "/"), "/v1") {
			suffix.Path = "/v1" + suffix.Path
		}
	}
	suffix = cmp.Or(get[*url.URL](own, "request_path"), suffix)
	e.URL = *base.JoinPath("/")
	e.URL.Path = "/" + strings.TrimLeft(e.URL.Path, "/")
	e.URL = *e.URL.JoinPath(suffix.EscapedPath())
	e.URL.RawQuery = strings.Trim(base.RawQuery+"&"+suffix.RawQuery, "&")
	e.AuthHeader = cmp.Or(get[string](own, "auth_header"), e.AuthHeader)
	e.Headers = map[string]vault.Secret{}
	for name, value := range get[map[string]string](own, "headers") {
		e.Headers[name] = vault.NewSecret(value, own.top("headers").origin)
	}

	named := get[string](own, "key_env")
	variable := cmp.Or(named, p.keyEnv)
	e.Key = vault.NewSecret(s.stack.env.get(variable), variable)
	if e.Key.Empty() && (named != "" || p.model != "") {
		return e, usage("no key for %s: %s is not set\nExport it, or name another variable with key_env.", p.name, variable)
	} else if strings.ContainsFunc(e.Key.Reveal(), func(c rune) bool { return c < ' ' || c > '~' }) {
		return e, usage("%s has a line break or another character that no key has\nCopy the key again.", variable)
	}
	if e.Route, err = s.route(e.URL.Scheme); err != nil {
		return e, err
	}
	if _, pinned := e.Route.Pins[strings.TrimSuffix(strings.ToLower(e.URL.Hostname()), ".")]; pinned && e.URL.Scheme != "https" {
		return e, usage("%s: %s has pins, which plain http cannot check\nUse an https:// base_url.", s.layers.top("pins").origin, e.URL.Hostname())
	}
	return e, nil
}
