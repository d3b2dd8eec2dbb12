package settings

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"

	"bulkhead/policy"
	"bulkhead/workers/sdk/wire"
)

type layer map[string]wire.Setting

// layers are in rising order of rank.
type layers []layer

func defaults() layer {
	const origin = "the defaults"
	return layer{
		"profile": settingOf(policy.ProfileAsk.String(), origin), "sandbox": settingOf("auto", origin),
		"max_turns": settingOf(500, origin), "max_cost": settingOf(0, origin), "warm_caches": settingOf(true, origin),
	}
}

func settingOf[T string | int | float64 | bool | []string](value T, origin string) wire.Setting {
	encoded, _ := json.Marshal(value) // only a number that is not finite fails, and is then unset
	return wire.Setting{Value: encoded, Origin: origin}
}

// as returns the zero value for a setting that is absent.
func as[T any](s wire.Setting) (value T) {
	if s.Value != nil {
		_ = json.Unmarshal(s.Value, &value) // one of another type counts as absent
	}
	return value
}

// shown is a setting that is not a list, as a message or the record of trust has it.
func shown(s wire.Setting) string { return cmp.Or(as[string](s), string(s.Value)) }

// top returns the highest layer's setting, whose Value is nil if there is none.
func (ls layers) top(name string) wire.Setting {
	for _, l := range slices.Backward(ls) {
		if s, ok := l[name]; ok {
			return s
		}
	}
	return wire.Setting{}
}

func get[T any](ls layers, name string) T { return as[T](ls.top(name)) }

// url is nil if the setting is absent.
func (ls layers) url(name string) *url.URL {
	if u, err := url.Parse(get[string](ls, name)); err == nil && ls.top(name).Value != nil {
		return u
	}
	return nil
}

// union gathers a list from every layer.
func (ls layers) union(name string) []string {
	var all []string
	for _, l := range ls {
		for _, item := range as[[]string](l[name]) {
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
