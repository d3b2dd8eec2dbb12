package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"bulkhead/workers/sdk/wire"
)

// Preset is a provider, with the user's region and the like filled in. One with no Model is never guessed, nor
// is a Cloud's. One that is neither is for a server of the user's own, whose key is optional.
type Preset struct {
	Name, KeyEnv, Model, AuthHeader string
	Protocol                        wire.Protocol
	Cloud                           bool
	// Path follows BaseURL, and may hold {model}. ChatPath, if set, serves every model but Claude.
	BaseURL, Path, ChatPath string
	// AWSScope is the REGION/SERVICE of a signature. Fault says why there is no address.
	AWSScope, Fault string
}

// Presets lists the providers, in the order in which their keys are looked for, as they are before any setting.
func Presets() []Preset {
	chat := func(name, baseURL, keyEnv, model string) Preset {
		return Preset{Name: name, Protocol: wire.ChatCompletions, BaseURL: baseURL, KeyEnv: keyEnv, Model: model}
	}
	return []Preset{
		{Name: "anthropic", Protocol: wire.Messages, BaseURL: "https://api.anthropic.com", KeyEnv: "ANTHROPIC_API_KEY", Model: "claude-sonnet-5", AuthHeader: "X-Api-Key"},
		{Name: "openai", Protocol: wire.Responses, BaseURL: "https://api.openai.com/v1", KeyEnv: "OPENAI_API_KEY", Model: "gpt-5.6-sol"},
		chat("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "gemini-3.1-pro-preview-customtools"),
		chat("openrouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "anthropic/claude-sonnet-5"),
		chat("deepseek", "https://api.deepseek.com/v1", "DEEPSEEK_API_KEY", "deepseek-v4-pro"),
		chat("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai/gpt-oss-120b"),
		chat("cerebras", "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY", "gpt-oss-120b"),
		chat("together", "https://api.together.ai/v1", "TOGETHER_API_KEY", "openai/gpt-oss-120b"),
		{Name: "bedrock", Protocol: wire.Messages, Cloud: true, KeyEnv: "AWS_BEARER_TOKEN_BEDROCK", Model: "global.anthropic.claude-sonnet-5", AuthHeader: "X-Api-Key"},
		{Name: "vertex", Protocol: wire.Messages, Cloud: true, KeyEnv: "CLOUDSDK_AUTH_ACCESS_TOKEN", Model: "claude-sonnet-5"},
		{Name: "azure", Protocol: wire.Responses, Cloud: true, KeyEnv: "AZURE_OPENAI_API_KEY", AuthHeader: "Api-Key"},
		chat("ollama", "http://localhost:11434/v1", "OLLAMA_API_KEY", ""),
		chat("compatible", "", "BULKHEAD_API_KEY", ""),
	}
}

// Providers lists the values of the setting provider.
func Providers() (names []string) {
	for _, p := range Presets() {
		names = append(names, p.Name)
	}
	return names
}

// Fallbacks lists the variables of a provider's own tools that stand in for a setting, the first one first.
func Fallbacks(provider, name string) []string { return fallbacks[provider+" "+name] }

var fallbacks = map[string][]string{
	// The key beside one of these two may be a company gateway's.
	"anthropic base_url": {"ANTHROPIC_BASE_URL"},
	"openai base_url":    {"OPENAI_BASE_URL"},
	"bedrock region":     {"AWS_REGION", "AWS_DEFAULT_REGION"},
	"vertex region":      {"GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"},
	"vertex project_id":  {"GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"},
	"azure base_url":     {"AZURE_OPENAI_ENDPOINT"},
}

// MeantFor leaves out the layers that were written for another
// value of the named key: those in which, or below which, another was the one in force.
func MeantFor(layers []Layer, name, value string) (kept []Layer) {
	for i, l := range layers {
		if then := Text(layers[:i+1], name); then == "" || then == value {
			kept = append(kept, l)
		}
	}
	return kept
}

// Text is the highest layer's value of a setting, as JSON unless it is text.
func Text(layers []Layer, name string) (value string) {
	for _, l := range slices.Backward(layers) {
		if set, ok := l[name]; ok && json.Unmarshal(set.Value, &value) != nil {
			return string(set.Value)
		} else if ok {
			break
		}
	}
	return value
}

// locator is what the user has said of one provider. Its first fault is kept.
type locator struct {
	provider  string
	own       []Layer
	variables map[string]string
	fault     error
}

// value is a setting, or else its fallback, which must pass the same check.
func (a *locator) value(name string) string {
	if value := Text(a.own, name); value != "" {
		return value
	}
	for _, variable := range Fallbacks(a.provider, name) {
		if text := a.variables[variable]; text != "" {
			l := Layer{}
			a.fault = cmp.Or(a.fault, l.set(name, untyped(text), variable, place{}))
			return Text([]Layer{l}, name)
		}
	}
	return ""
}

func (a *locator) need(name string) string {
	value := a.value(name)
	if value == "" && a.fault == nil {
		a.fault = fmt.Errorf("the provider %s needs a %s\nSet it with `bulkhead config set %[2]s VALUE`.", a.provider, name)
	}
	return value
}

// Locate fills in where a preset is served, under these layers and variables.
func Locate(p Preset, layers []Layer, variables map[string]string) Preset {
	a := &locator{provider: p.Name, variables: variables}
	if Text(layers, "provider") == p.Name {
		a.own = MeantFor(layers, "provider", p.Name)
	}
	given, root := Text(a.own, "base_url"), ""
	if given == "" && (p.Name != "azure" || a.value("resource") == "") {
		given = a.value("base_url")
	}
	p.Path = "/" + string(p.Protocol)
	switch p.Name {
	case "bedrock":
		region := a.need("region")
		p.BaseURL, root, p.AWSScope = "https://bedrock-runtime."+region+".amazonaws.com", "/anthropic", region+"/bedrock"
		if strings.Contains(given, "bedrock-mantle.") {
			p.AWSScope += "-mantle"
		}
	case "vertex":
		region := cmp.Or(a.value("region"), "global")
		host := map[string]string{"global": "aiplatform", "us": "aiplatform.us.rep", "eu": "aiplatform.eu.rep"}[region]
		p.BaseURL, root = "https://"+cmp.Or(host, region+"-aiplatform")+".googleapis.com", "/v1"
		p.Path = "/projects/" + a.need("project_id") + "/locations/" + region
	case "azure":
		if root = "/openai/v1"; given == "" {
			p.BaseURL = "https://" + a.need("resource") + ".openai.azure.com"
		}
	}
	p.BaseURL = cmp.Or(given, p.BaseURL)
	if base, err := BaseURL(p.BaseURL); err != nil {
		a.fault = cmp.Or(a.fault, fmt.Errorf("the provider %s needs an address\nGive one with --base-url, such as http://localhost:8080/v1, or set base_url.", p.Name))
	} else {
		p.Path, p.ChatPath = paths(p, strings.TrimRight(base.Path, "/"), root)
	}
	if p.Name == "azure" && Text(a.own, "key_command") != "" {
		p.AuthHeader = "" // a token from Entra ID is a bearer's
	}
	if a.fault != nil {
		p.Fault = a.fault.Error()
	}
	return p
}

// paths puts root before the preset's path, unless the address has a path of its own.
func paths(p Preset, basePath, root string) (path, chatPath string) {
	if basePath != "" {
		root = ""
	}
	switch {
	case p.Name == "vertex":
		return root + p.Path + "/publishers/anthropic/models/{model}:streamRawPredict", root + p.Path + "/endpoints/openapi/chat/completions"
	case p.Protocol == wire.Messages && !strings.HasSuffix(basePath, "/v1"):
		root += "/v1"
	}
	return root + p.Path, ""
}
