package settings

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/catalog/resolved"
)

// secrets are all the keys and passwords in sight, whether or not this session uses them.
type secrets struct {
	vault *vault.Vault
	// variables are the names that hold one, or would if they were set.
	variables []string
}

func findSecrets(into *vault.Vault, env environment, values resolved.Values) secrets {
	known := values.Accounts
	s := secrets{into, known.KeyVariables}
	for origin, values := range known.Secrets {
		for _, value := range values {
			s.vault.Add(value, origin)
		}
	}
	for _, set := range (*values.Layers)["proxy"] {
		s.addProxy(as[string](set), set.Origin)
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
	return !strings.EqualFold(name, "PATH") && name != "USERPROFILE" && name != "HOME" && s.vault.Redact(value) != value
}

func (s secrets) strip(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return s.heldBy(name, value)
	})
}
