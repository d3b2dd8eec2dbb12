package settings

import (
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/supervisor/api"
)

// setting is a checked value, of the type that its key's parser returns.
type setting struct {
	value any
	// origin is a file and line, a variable or a flag.
	origin string
}

type layer map[string]setting

// layers are in rising order of rank.
type layers []layer

func defaults() layer {
	const origin = "the defaults"
	return layer{
		"profile": {policy.ProfileAsk, origin}, "sandbox": {"auto", origin}, "max_turns": {500, origin}, "max_cost": {0.0, origin},
		"warm_caches": {true, origin},
	}
}

// set checks a value and adds it.
func (l layer) set(name string, raw any, origin string, at place) error {
	value, err := keys[name].parse(raw, at)
	if err != nil {
		return usage("%s: bad %s: %v", origin, name, err)
	}
	l[name] = setting{value, origin}
	return nil
}

func envLayer(env environment, at place) (layer, error) {
	l := layer{}
	for _, name := range keyNames() {
		variable := "BULKHEAD_" + strings.ToUpper(name)
		if text := env.get(variable); text != "" {
			if err := l.set(name, untyped(text), variable, at); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

func flagLayer(f api.Flags, at place) (layer, error) {
	given := map[string]any{}
	for name, text := range map[string]string{
		"profile": f.Profile, "provider": f.Provider, "model": f.Model, "base_url": f.BaseURL, "reasoning": f.Reasoning, "sandbox": f.Sandbox,
	} {
		if text != "" {
			given[name] = text
		}
	}
	for name, items := range map[string][]string{
		"allow_read": f.AllowRead, "allow_write": f.AllowWrite, "allow_env": f.AllowEnv, "allow_host": f.AllowHost,
		"allow_port": f.AllowPort, "publish_port": f.PublishPort, "credential": f.Credential,
	} {
		if len(items) > 0 {
			given[name] = items
		}
	}
	for name, on := range map[string]bool{"allow_signing": f.AllowSigning, "allow_ssh_agent": f.AllowSSHAgent} {
		if on {
			given[name] = true
		}
	}
	if f.MaxTurns != nil {
		given["max_turns"] = int64(*f.MaxTurns)
	}
	if f.MaxCost != nil {
		given["max_cost"] = *f.MaxCost
	}
	l := layer{}
	for _, name := range keyNames() {
		if raw, ok := given[name]; ok {
			if err := l.set(name, raw, "--"+strings.ReplaceAll(name, "_", "-"), at); err != nil {
				return nil, err
			}
		}
	}
	return l, nil
}

// top returns the highest layer's setting, whose value is nil if there is none.
func (ls layers) top(name string) setting {
	for _, l := range slices.Backward(ls) {
		if s, ok := l[name]; ok {
			return s
		}
	}
	return setting{}
}

func get[T any](ls layers, name string) T {
	value, _ := ls.top(name).value.(T)
	return value
}

// union gathers a list from every layer.
func (ls layers) union(name string) []string {
	var all []string
	for _, l := range ls {
		for _, item := range get[[]string](layers{l}, name) {
			if !slices.Contains(all, item) {
				all = append(all, item)
			}
		}
	}
	return all
}

// meantFor leaves out the layers that were written for another value of the
// named key: those in which, or below which, another was the one in force.
func (ls layers) meantFor(name, value string) layers {
	var kept layers
	for i, l := range ls {
		if then := get[string](ls[:i+1], name); then == "" || then == value {
			kept = append(kept, l)
		}
	}
	return kept
}
