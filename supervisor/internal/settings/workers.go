package settings

import (
	"maps"
	"slices"

	"bulkhead/workers/sdk/wire"
)

// Hook is a hook with its name.
type Hook struct {
	Name string
	wire.Hook
}

// hooksOf adds the layers up, so that a project cannot displace a hook of the user's.
func hooksOf(all layers) (hooks []Hook) {
	for _, l := range all {
		named := as[map[string]wire.Hook](l["hooks"])
		for _, name := range slices.Sorted(maps.Keys(named)) {
			hooks = append(hooks, Hook{name, named[name]})
		}
	}
	return hooks
}

// Given returns these keys for a worker to read. None may be one that can hold a secret.
func (s Settings) Given(keys ...string) wire.Settings {
	given := wire.Settings{}
	for _, name := range keys {
		for _, l := range *s.layers {
			if set, ok := l[name]; ok {
				given[name] = append(given[name], set)
			}
		}
	}
	return given
}

// SideJobs lists what the side model does, if there is one.
func (s Settings) SideJobs() []string {
	if _, set := s.For("side"); !set {
		return nil
	} else if jobs := get[[]string](*s.layers, "side_jobs"); jobs != nil {
		return jobs
	}
	return []string{"route", "title", "narrate", "suggest"}
}
