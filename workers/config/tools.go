package config

import "bulkhead/workers/catalog/toolset"

// tools is a list of tools and toolsets, which it spells out.
func tools(raw any, at place) (any, error) {
	names, err := list(text(word))(raw, at)
	if err != nil {
		return nil, err
	}
	return toolset.Expand(names.([]string))
}
