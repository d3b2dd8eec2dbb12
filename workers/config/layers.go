package config

import (
	"cmp"
	"encoding/json"
	"slices"

	"bulkhead/workers/sdk/wire"
)

// value is the highest layer's value of a setting, or the zero one.
func value[T any](layers []Layer, name string) T { return as[T](top(layers, name)) }

func top(layers []Layer, name string) wire.Setting {
	for _, l := range slices.Backward(layers) {
		if set, ok := l[name]; ok {
			return set
		}
	}
	return wire.Setting{}
}

// union gathers a list from every layer.
func union(layers []Layer, name string) (all []string) {
	for _, l := range layers {
		for _, item := range as[[]string](l[name]) {
			if !slices.Contains(all, item) {
				all = append(all, item)
			}
		}
	}
	return all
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
