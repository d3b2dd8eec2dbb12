package settings

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"bulkhead/supervisor/internal/egress"
	"bulkhead/workers/sdk/wire"
)

func (s Settings) presetNames() (names []string) {
	for _, p := range s.stack.presets {
		names = append(names, p.Name)
	}
	return names
}

// For returns the settings with the fallback, side or embedding model in the main one's place, if there is one.
func (s Settings) For(use string) (_ Settings, set bool) {
	dropped, top := "model reasoning max_output_tokens price", layer{}
	for _, name := range []string{"model", "provider", "base_url"} {
		if value := s.layers.top(use + "_" + name); value.Value != nil {
			top[name] = value
		}
	}
	if other := as[string](top["provider"]); other != "" && other != get[string](*s.layers, "provider") {
		dropped += " base_url request_path key_env key_command auth_header headers echo_reasoning"
	}
	var all layers
	for _, l := range *s.layers {
		l = maps.Clone(l)
		maps.DeleteFunc(l, func(name string, _ wire.Setting) bool { return slices.Contains(strings.Fields(dropped), name) })
		all = append(all, l)
	}
	s.layers, s.embedding = new(append(all, top)), use == "embedding"
	return s, top["model"].Value != nil
}

// Model says which model to ask, and where. It may run the key helper. Show the endpoint's Warnings.
func (s Settings) Model(ctx context.Context) (wire.Model, egress.Endpoint, error) {
	p, err := s.preset(ctx)
	if err != nil {
		return wire.Model{}, egress.Endpoint{}, err
	}
	// An address written for one provider must never get another's key.
	own := s.layers.meantFor("provider", p.Name)
	id := cmp.Or(get[string](own, "model"), p.Model)
	if id == "" {
		return wire.Model{}, egress.Endpoint{}, usage("the provider %s has no default model\nName one with --model, or set model.", p.Name)
	}
	price := get[*wire.Price](own.meantFor("model", id), "price")
	p.Path = strings.Replace(p.Path, "{model}", url.PathEscape(id), 1)
	if p.ChatPath != "" && !strings.HasPrefix(id, "claude") {
		p.Protocol, p.Path = wire.ChatCompletions, p.ChatPath
		if !strings.Contains(id, "/") {
			id = "google/" + id // Vertex wants the publisher too
		}
	}
	if s.embedding {
		root, ok := strings.CutSuffix(p.Path, string(p.Protocol))
		if !ok || p.Protocol == wire.Messages {
			return wire.Model{}, egress.Endpoint{}, usage("the provider %s has no embeddings that Bulkhead can use\nName another with embedding_provider.", p.Name)
		}
		p.Protocol, p.Path = wire.Embeddings, root+string(wire.Embeddings)
	}
	model := wire.Model{
		Provider: p.Name, Protocol: p.Protocol, ID: id,
		Reasoning:       get[string](*s.layers, "reasoning"),
		MaxOutputTokens: get[int](own, "max_output_tokens"),
		EchoReasoning:   p.Name == "deepseek",
		Price:           price,
	}
	if echo := own.top("echo_reasoning"); echo.Value != nil {
		model.EchoReasoning = as[bool](echo)
	}
	endpoint, err := s.endpoint(ctx, p, own)
	return model, endpoint, err
}

func (s Settings) preset(ctx context.Context) (wire.Preset, error) {
	if at := slices.Index(s.presetNames(), get[string](*s.layers, "provider")); at >= 0 {
		return s.stack.presets[at], nil
	}
	names := strings.Join(s.presetNames(), ", ")
	for _, name := range []string{"base_url", "key_env", "key_command"} {
		if set := s.layers.top(name); set.Value != nil {
			return wire.Preset{}, usage("%s: %s needs a provider, so that no key goes to an address by a guess\nSet provider, or use --provider, with one of: %s.", set.Origin, name, names)
		}
	}
	for _, p := range s.stack.presets {
		if p.Model != "" && !p.Cloud && s.stack.env.get(p.KeyEnv) != "" {
			return p, nil
		}
	}
	stored, _ := s.askHelper(ctx, keyQuestion{}) // failing, it has none to offer
	if at := slices.Index(s.presetNames(), stored.Provider); at >= 0 {
		return s.stack.presets[at], nil
	}
	return wire.Preset{}, usage("no model is set up\nSet ANTHROPIC_API_KEY, OPENAI_API_KEY or another provider's key, or use --provider with one of: %s.\n`bulkhead demo` runs with no key.", names)
}
