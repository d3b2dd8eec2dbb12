package config

import (
	"maps"
	"slices"
)

// reach is what a project's file may do with a key.
type reach uint8

const (
	// never: it is ignored, even once trusted.
	never reach = iota
	// onceTrusted: it waits for the user.
	onceTrusted
	// tightens: a stricter value holds at once, and a looser one waits for the user.
	tightens
	// restricts: a list whose items hold at once. Taking one out waits for the user.
	restricts
)

// projectMay has the keys that a project can set. Any other is never.
var projectMay = map[string]reach{
	"profile":           tightens,
	"max_turns":         tightens,
	"max_cost":          tightens,
	"deny":              restricts,
	"ask":               restricts,
	"allow":             onceTrusted,
	"allow_read":        onceTrusted,
	"allow_write":       onceTrusted,
	"allow_env":         onceTrusted,
	"allow_host":        onceTrusted,
	"hide":              onceTrusted,
	"max_processes":     onceTrusted,
	"max_memory_mib":    onceTrusted,
	"max_temp_mib":      onceTrusted,
	"allow_port":        onceTrusted,
	"publish_port":      onceTrusted,
	"model":             onceTrusted,
	"reasoning":         onceTrusted,
	"max_output_tokens": onceTrusted,
	"context_window":    onceTrusted,
	"finish_check":      onceTrusted,
	"hooks":             onceTrusted,
	"diagnostics":       onceTrusted,
	"mcp":               onceTrusted,
	"plugins":           onceTrusted,
	"lsp":               onceTrusted,
	"debuggers":         onceTrusted,
	"documents":         onceTrusted,
}

func projectKeys() []string { return slices.Sorted(maps.Keys(projectMay)) }
