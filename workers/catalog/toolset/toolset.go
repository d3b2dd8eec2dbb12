// Package toolset reads lists in which a name may stand for a group of tools.
package toolset

import (
	"fmt"
	"slices"
	"strings"

	"bulkhead/workers/catalog/extension"
	"bulkhead/workers/catalog/spec"
)

// Names lists the toolsets, in the catalog's order.
func Names() (sets []string) {
	for _, tool := range spec.Tools() {
		if !tool.Unlisted && !slices.Contains(sets, tool.Set) {
			sets = append(sets, tool.Set)
		}
	}
	return sets
}

// Expand returns the tools that the names of tools and toolsets stand for, in any letter case. It is never nil.
func Expand(names []string) ([]string, error) {
	tools := []string{}
	for _, written := range names {
		name, known := strings.ToLower(strings.TrimSpace(written)), false
		if group := strings.TrimSuffix(name, "__*"); extension.IsName(group) { // which there are is known only once they run
			tools, known = append(tools, group), true
		}
		for _, tool := range spec.Tools() {
			if tool.Unlisted || name != tool.Name && name != tool.Set {
				continue
			}
			if known = true; !slices.Contains(tools, tool.Name) {
				tools = append(tools, tool.Name)
			}
		}
		if !known {
			return nil, fmt.Errorf("there is no tool or toolset named %.64q\nThe toolsets are %s.", written, strings.Join(Names(), ", "))
		}
	}
	return tools, nil
}
