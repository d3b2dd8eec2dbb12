package settings

import (
	"cmp"
	"net/url"
	"strings"

	"bulkhead/supervisor/internal/egress"
	"bulkhead/supervisor/internal/vault"
	"bulkhead/workers/sdk/wire"
)

// endpoint takes its address, key and headers only from the layers that are the provider's own.
func (s Settings) endpoint(p preset, own layers) (e egress.Endpoint, err error) {
	if e.URL, err = s.address(p, own); err != nil {
		return e, err
	}
	if e.Key, err = s.key(p, own); err != nil {
		return e, err
	}
	if e.Route, err = s.route(e.URL.Scheme); err != nil {
		return e, err
	}
	host := strings.TrimSuffix(strings.ToLower(e.URL.Hostname()), ".")
	if _, pinned := e.Route.Pins[host]; pinned && e.URL.Scheme != "https" {
		return e, usage("%s: %s has pins, which plain http cannot check\nUse an https:// base_url.", s.layers.top("pins").Origin, host)
	}
	e.AuthHeader = "Authorization"
	if p.protocol == wire.Messages {
		e.AuthHeader = "X-Api-Key"
	}
	e.AuthHeader = cmp.Or(get[string](own, "auth_header"), e.AuthHeader)
	e.Headers = map[string]vault.Secret{}
	for name, value := range get[map[string]string](own, "headers") {
		e.Headers[name] = vault.NewSecret(value, own.top("headers").Origin)
	}
	return e, nil
}

func (s Settings) address(p preset, own layers) (url.URL, error) {
	base := own.url("base_url")
	if base == nil {
		// These providers' SDKs read this variable, so the key beside it may be a company gateway's.
		usual, variable := p.baseURL, strings.ToUpper(p.name)+"_BASE_URL"
		if p.protocol != wire.ChatCompletions {
			usual = cmp.Or(s.stack.env.get(variable), usual)
		}
		if usual == "" {
			return url.URL{}, usage("the provider %s needs an address\nGive one with --base-url, such as http://localhost:8080/v1, or set base_url.", p.name)
		}
		var err error
		if base, err = wire.BaseURL(usual); err != nil {
			return url.URL{}, usage("%s: %v", variable, err)
		}
	}
	suffix := &url.URL{Path: "/" + string(p.protocol)}
	if p.protocol == wire.Messages && !strings.HasSuffix(strings.TrimRight(base.Path, "/"), "/v1") {
		suffix.Path = "/v1" + suffix.Path
	}
	suffix = cmp.Or(own.url("request_path"), suffix)
	whole := *base
	whole.Path = cmp.Or(whole.Path, "/")
	whole.RawQuery = strings.Trim(base.RawQuery+"&"+suffix.RawQuery, "&")
	return *whole.JoinPath(suffix.EscapedPath()), nil
}

func (s Settings) key(p preset, own layers) (vault.Secret, error) {
	named := get[string](own, "key_env")
	variable := cmp.Or(named, p.keyEnv)
	key := vault.NewSecret(s.stack.env.get(variable), variable)
	switch {
	case key.Empty() && named != strings.ToUpper(named):
		// It may be the key itself, so it is not repeated.
		return key, usage("%s: the variable that key_env names is not set\nkey_env takes a variable's name, not the key.", own.top("key_env").Origin)
	case key.Empty() && (named != "" || p.model != ""):
		return key, usage("no key for %s: %s is not set\nExport it, or name another variable with key_env.", p.name, variable)
	case strings.ContainsFunc(key.Reveal(), func(c rune) bool { return c < ' ' || c > '~' }):
		return key, usage("%s has a line break or another character that no key has\nCopy the key again.", variable)
	}
	return key, nil
}
