// Package keys keeps and fetches the keys of model providers: in the system's
// keyring or a private file, from a command, or from an env file. It trusts the
// user's own settings and state folder, and nothing in a workspace.
package keys

import (
	"errors"
	"net/url"
	"slices"
	"strings"
)

// Provider is what the console knows of one of the supervisor's presets.
type Provider struct {
	Name, Title string
	// Variable holds its key, and BaseURL is its usual address.
	Variable, BaseURL string
	// Model is the default. Only a hosted provider has one.
	Model string
}

// Providers lists the presets, in the order in which their keys are looked for.
func Providers() []Provider {
	return []Provider{
		{"anthropic", "Anthropic", "ANTHROPIC_API_KEY", "https://api.anthropic.com", "claude-sonnet-5"},
		{"openai", "OpenAI", "OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-5.6-sol"},
		{"gemini", "Gemini", "GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-3.1-pro-preview-customtools"},
		{"openrouter", "OpenRouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", "anthropic/claude-sonnet-5"},
		{"deepseek", "DeepSeek", "DEEPSEEK_API_KEY", "https://api.deepseek.com/v1", "deepseek-v4-pro"},
		{"groq", "Groq", "GROQ_API_KEY", "https://api.groq.com/openai/v1", "openai/gpt-oss-120b"},
		{"cerebras", "Cerebras", "CEREBRAS_API_KEY", "https://api.cerebras.ai/v1", "gpt-oss-120b"},
		{"together", "Together", "TOGETHER_API_KEY", "https://api.together.ai/v1", "openai/gpt-oss-120b"},
		{"ollama", "Ollama", "OLLAMA_API_KEY", "http://localhost:11434/v1", ""},
		{"compatible", "A Chat Completions server", "BULKHEAD_API_KEY", "", ""},
	}
}

// Named finds a provider, whatever the letter case.
func Named(name string) (Provider, bool) {
	all := Providers()
	if i := slices.IndexFunc(all, func(p Provider) bool { return strings.EqualFold(p.Name, name) }); i >= 0 {
		return all[i], true
	}
	return Provider{}, false
}

// Origin returns an address's scheme, host and port, in one spelling.
func Origin(address string) (string, error) {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "https" && u.Scheme != "http" {
		return "", errors.New("the address must begin with https:// or http://, and name a host")
	}
	usual := map[string]string{"https": ":443", "http": ":80"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), usual), nil
}

// MaxKey is the most bytes in a key.
const MaxKey = 16 << 10

// Clean drops what pasting or saving leaves around a key, and refuses what cannot be one.
// Its errors do not repeat the text.
func Clean(text string) (string, error) {
	key := strings.TrimSpace(decode([]byte(text)))
	if n := len(key); n > 1 && key[0] == key[n-1] && (key[0] == '"' || key[0] == '\'') {
		key = key[1 : n-1]
	}
	key = strings.TrimPrefix(key, "Bearer ")
	switch {
	case key == "":
		return "", errors.New("the key is empty")
	case len(key) > MaxKey:
		return "", errors.New("the key is over 16 KiB")
	case strings.ContainsFunc(key, func(c rune) bool { return c <= ' ' || c > '~' }):
		return "", errors.New("the key has a space, a line break or another character that no key has")
	}
	return key, nil
}
