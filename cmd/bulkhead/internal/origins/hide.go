package origins

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"bulkhead/workers/catalog/bots"
	"bulkhead/workers/catalog/extension"
)

const hidden = "[hidden]"

// hide takes out every part of a value in which people put secrets, whether or not this one is.
func hide(name string, value json.RawMessage) json.RawMessage {
	var text string
	_ = json.Unmarshal(value, &text) // a value of another type has its own case
	switch name {
	case "headers":
		var headers map[string]string
		_ = json.Unmarshal(value, &headers)
		for name := range headers {
			headers[name] = hidden
		}
		return encode(headers)
	case "credentials":
		var credentials map[string]map[string]string
		_ = json.Unmarshal(value, &credentials)
		for _, fields := range credentials {
			fields["url"], fields["env"] = hideInAddress(fields["url"]), hideUnlessName(fields["env"])
		}
		return encode(credentials)
	case "mcp", "plugins":
		var named map[string]extension.Settings
		_ = json.Unmarshal(value, &named)
		for name, s := range named {
			named[name] = Hidden(s)
		}
		return encode(named)
	case "chat":
		var services map[bots.Service]bots.Settings
		_ = json.Unmarshal(value, &services)
		for name, s := range services {
			s.TokenEnv = hideUnlessName(s.TokenEnv)
			services[name] = s
		}
		return encode(services)
	case "key_command":
		var words []string
		if _ = json.Unmarshal(value, &words); len(words) > 1 {
			return encode([]string{words[0], hidden})
		}
	case "key_env":
		return encode(hideUnlessName(text))
	case "proxy", "base_url", "search_url", "store_url", "request_path", "skill_catalogue", "mcp_registry":
		return encode(hideInAddress(text))
	}
	return value
}

// Hidden returns an extension's settings with no value in which people put secrets, but for its command.
func Hidden(s extension.Settings) extension.Settings {
	s.URL, s.KeyEnv, s.Env, s.Headers = hideInAddress(s.URL), hideUnlessName(s.KeyEnv), maps.Clone(s.Env), maps.Clone(s.Headers)
	s.Secrets = slices.Clone(s.Secrets)
	for i, name := range s.Secrets {
		s.Secrets[i] = hideUnlessName(name)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for name := range values {
			values[name] = hidden
		}
	}
	return s
}

// hideUnlessName hides a key that was pasted where a variable's name goes.
func hideUnlessName(variable string) string {
	if variable != strings.ToUpper(variable) {
		return hidden
	}
	return variable
}

// hideInAddress cuts by hand, for a malformed address may hold a password too.
func hideInAddress(address string) string {
	if at := strings.LastIndexByte(address, '@'); at >= 0 {
		scheme, _, ok := strings.Cut(address[:at], "://")
		if address = hidden + address[at:]; ok {
			address = scheme + "://" + address
		}
	}
	if before, _, ok := strings.Cut(address, "?"); ok {
		return before + "?" + hidden
	}
	return address
}
