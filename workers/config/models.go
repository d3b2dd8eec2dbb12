package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/sdk/wire"
)

// presetNamed is zero for an unknown name.
func presetNamed(name string) Preset {
	if at := slices.Index(Providers(), name); at >= 0 {
		return Presets()[at]
	}
	return Preset{}
}

func noModel() string {
	return "no model is set up\nSet ANTHROPIC_API_KEY, OPENAI_API_KEY or another provider's key, or use --provider with one of: " +
		strings.Join(Providers(), ", ") + ".\n`bulkhead demo` runs with no key."
}

// mainProvider is the one that is named, or else one that has a key.
func mainProvider(layers []Layer, in resolved.Request) (name, fault string) {
	if name = Text(layers, "provider"); name != "" {
		return name, ""
	}
	for _, name := range []string{"base_url", "key_env", "key_command"} {
		if set := top(layers, name); set.Value != nil {
			return "", fmt.Sprintf("%s: %s needs a provider, so that no key goes to an address by a guess\nSet provider, or use --provider, with one of: %s.",
				set.Origin, name, strings.Join(Providers(), ", "))
		}
	}
	for _, p := range Presets() {
		if p.Model != "" && !p.Cloud && slices.Contains(in.Keys, p.KeyEnv) {
			return p.Name, ""
		}
	}
	return presetNamed(in.Stored).Name, ""
}

// inPlaceOfMain returns the layers with the fallback, side or embedding model as the model.
// With another provider, nothing that was written for the main one is left.
func inPlaceOfMain(layers []Layer, use, provider string, another bool) (own []Layer) {
	dropped := strings.Fields("model reasoning max_output_tokens price")
	if another {
		dropped = append(dropped, strings.Fields("base_url request_path key_env key_command auth_header headers echo_reasoning")...)
	}
	for _, l := range layers {
		l = maps.Clone(l)
		maps.DeleteFunc(l, func(name string, _ wire.Setting) bool {
			return slices.Contains(dropped, name) || another && name == "provider" || use == "embedding" && name == "request_path"
		})
		own = append(own, l)
	}
	name, _ := json.Marshal(provider) // it is only text
	last := Layer{"provider": {Value: name}, "model": top(layers, use+"_model")}
	if address := top(layers, use+"_base_url"); address.Value != nil {
		last["base_url"] = address
	}
	return append(own, last)
}

func modelAccount(provider string, layers []Layer, variables map[string]string, embedding bool) resolved.Account {
	p := Locate(presetNamed(provider), layers, variables)
	// An address written for one provider must never get another's key.
	own := MeantFor(layers, "provider", provider)
	id := cmp.Or(Text(own, "model"), p.Model)
	if id == "" {
		return faulty("the provider %s has no default model\nName one with --model, or set model.", provider)
	}
	price := value[*wire.Price](MeantFor(own, "model", id), "price")
	p.Path = strings.Replace(p.Path, "{model}", url.PathEscape(id), 1)
	switch {
	case embedding && p.Protocol == wire.Messages:
		return faulty("the provider %s has no embeddings that Bulkhead can use\nName another with embedding_provider.", provider)
	case embedding:
		p.Protocol, p.Path = wire.Embeddings, strings.TrimSuffix(p.Path, string(p.Protocol))+string(wire.Embeddings)
	case p.ChatPath != "" && !strings.HasPrefix(id, "claude"):
		p.Protocol, p.Path = wire.ChatCompletions, p.ChatPath
		if !strings.Contains(id, "/") {
			id = "google/" + id // Vertex wants the publisher too
		}
	}
	a := providerAccount(p, own, layers)
	a.Model = wire.Model{
		Provider: provider, Protocol: p.Protocol, ID: id, Reasoning: Text(layers, "reasoning"),
		MaxOutputTokens: value[int](own, "max_output_tokens"), EchoReasoning: provider == "deepseek", Price: price,
	}
	if top(own, "echo_reasoning").Value != nil {
		a.Model.EchoReasoning = value[bool](own, "echo_reasoning")
	}
	return a
}

// providerAccount takes its address, key and headers only from the layers that are the provider's own.
func providerAccount(p Preset, own, all []Layer) resolved.Account {
	base, err := BaseURL(cmp.Or(Text(own, "base_url"), p.BaseURL))
	if err != nil || p.Fault != "" {
		return resolved.Account{Fault: p.Fault}
	}
	if suffix, err := url.Parse(Text(own, "request_path")); err == nil && top(own, "request_path").Value != nil {
		p.Path, base.RawQuery = suffix.EscapedPath(), strings.Trim(base.RawQuery+"&"+suffix.RawQuery, "&")
	}
	host := strings.TrimSuffix(strings.ToLower(base.Hostname()), ".")
	if _, pinned := value[map[string][]string](all, "pins")[host]; pinned && base.Scheme != "https" {
		return faulty("%s: %s has pins, which plain http cannot check\nUse an https:// base_url.", top(all, "pins").Origin, host)
	}
	base.Path = cmp.Or(base.Path, "/")
	named := Text(own, "key_env")
	a := resolved.Account{
		Name: p.Name, URL: base.JoinPath(p.Path).String(), Header: cmp.Or(Text(own, "auth_header"), p.AuthHeader, "Authorization"),
		KeyEnv: cmp.Or(named, p.KeyEnv), KeyCommand: value[[]string](own, "key_command"), Stored: true, AWSScope: p.AWSScope, Headers: top(own, "headers"),
	}
	if a.AWSKeys = p.AWSScope != "" && a.KeyEnv == p.KeyEnv; a.KeyCommand != nil {
		a.KeyEnv, a.AWSKeys = "key_command", false
	}
	switch {
	case named != strings.ToUpper(named):
		// It may be the key itself, so it is not repeated.
		a.Missing = top(own, "key_env").Origin + ": the variable that key_env names is not set\nkey_env takes a variable's name, not the key."
	case named != "" || p.Model != "" || p.Cloud:
		a.Missing = "no key for " + p.Name + ": " + a.KeyEnv + " is not set\nExport it, store a key with `bulkhead login`, or set key_env or key_command."
	}
	return a
}
