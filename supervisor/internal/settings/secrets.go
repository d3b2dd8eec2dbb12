package settings

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/wire"
)

const awsSecret, awsToken = "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"

// secrets are all the keys and passwords in sight, whether or not this session uses them.
type secrets struct {
	vault *vault.Vault
	// variables are the names that hold one, or would if they were set.
	variables []string
}

func findSecrets(into *vault.Vault, env environment, all layers, presets []wire.Preset) secrets {
	// Other programs keep keys for the same providers in these two.
	s := secrets{into, []string{"ANTHROPIC_AUTH_TOKEN", "GOOGLE_API_KEY", braveKey, awsSecret, awsToken}}
	for _, p := range presets {
		s.variables = append(s.variables, p.KeyEnv)
	}
	for _, l := range all {
		if name := as[string](l["key_env"]); name != "" {
			s.variables = append(s.variables, name)
		}
		for _, fields := range get[map[string]map[string]string](layers{l}, "credentials") {
			s.variables = append(s.variables, fields["env"])
		}
		if address := as[string](l["proxy"]); address != "" {
			s.addProxy(address, l["proxy"].Origin)
		}
		for name, value := range get[map[string]string](layers{l}, "headers") {
			if slices.ContainsFunc([]string{"Auth", "Key", "key", "Token", "Secret", "Cookie", "Password"}, func(sign string) bool { return strings.Contains(name, sign) }) {
				s.vault.Add(strings.TrimPrefix(value, "Bearer "), l["headers"].Origin)
			}
		}
	}
	for _, name := range s.variables {
		s.vault.Add(env.get(name), name)
	}
	for name := range env {
		if strings.HasSuffix(strings.ToUpper(name), "_PROXY") && s.addProxy(env.get(name), name) {
			s.variables = append(s.variables, name)
		}
	}
	return s
}

// addProxy adds a proxy's password as written, decoded and sent, and reports
// whether there is one. It cuts by hand, for a malformed address holds one too.
func (s secrets) addProxy(address, source string) bool {
	if _, rest, ok := strings.Cut(address, "://"); ok {
		address = rest
	}
	login := address[:max(strings.LastIndexByte(address, '@'), 0)]
	_, password, ok := strings.Cut(login, ":")
	if ok {
		decoded, _ := url.PathUnescape(password)
		sent, _ := url.PathUnescape(login)
		for _, form := range []string{password, decoded, base64.StdEncoding.EncodeToString([]byte(sent))} {
			s.vault.Add(form, source)
		}
	}
	return ok
}

// heldBy reports whether a variable is a key's own, or has a copy of one.
func (s secrets) heldBy(name, value string) bool {
	if slices.ContainsFunc(s.variables, func(v string) bool { return strings.EqualFold(v, name) }) {
		return true
	}
	// A stand-in key such as "lm-studio" may well be part of a folder's name.
	return name != "PATH" && name != "HOME" && s.vault.Redact(value) != value
}

func (s secrets) strip(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return s.heldBy(name, value)
	})
}
