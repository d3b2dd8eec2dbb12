// Package keys keeps and fetches the keys of model providers: in the system's
// keyring or a private file, from a command, or from an env file. It trusts the
// user's own settings and state folder, and nothing in a workspace.
package keys

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"bulkhead/workers/config"
	"bulkhead/workers/sdk/plain"
)

// Provider is a preset, as it is before any setting.
type Provider struct{ config.Preset }

// Providers lists the presets, in the order in which their keys are looked for.
func Providers() (all []Provider) {
	for _, preset := range config.Presets() {
		all = append(all, Provider{preset})
	}
	return all
}

// Hosted reports whether a key is all that the provider needs.
func (p Provider) Hosted() bool { return p.Model != "" && !p.Cloud }

// Title is the provider's name as its owner writes it.
func (p Provider) Title() string {
	return cmp.Or(map[string]string{
		"openai": "OpenAI", "openrouter": "OpenRouter", "deepseek": "DeepSeek", "compatible": "Your own server",
		"bedrock": "Amazon Bedrock", "vertex": "Google Vertex AI", "azure": "Azure OpenAI",
	}[p.Name], strings.ToUpper(p.Name[:1])+p.Name[1:])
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
	text, _ = plain.Text([]byte(text)) // an odd byte is refused below
	key := strings.TrimSpace(text)
	if n := len(key); n > 1 && key[0] == key[n-1] && (key[0] == '"' || key[0] == '\'') {
		key = key[1 : n-1]
	}
	key = strings.TrimPrefix(key, "Bearer ")
	switch {
	case key == "":
		return "", errors.New("the key is empty")
	case len(key) > MaxKey:
		return "", errors.New("the key is over 16 KiB")
	case regexp.MustCompile(`^[A-Z][A-Z0-9_]*_(KEY|TOKEN)=[^=]`).MatchString(key):
		return "", errors.New("the key has its variable's name before it")
	case strings.ContainsFunc(key, func(c rune) bool { return c <= ' ' || c > '~' }):
		return "", errors.New("the key has a space, a line break or another character that no key has")
	}
	return key, nil
}
