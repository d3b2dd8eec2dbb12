package settings

import (
	"maps"
	"slices"

	"bulkhead/policy"
	"bulkhead/sandbox/launcher"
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
)

type key struct {
	parse   parser
	project reach
}

// keys is every setting there is.
var keys = map[string]key{
	"profile":   {text(policy.ParseProfile), tightens},
	"max_turns": {count, tightens},
	"max_cost":  {dollars, tightens},

	"allow_read":        {list(path), onceTrusted},
	"allow_write":       {list(path), onceTrusted},
	"allow_env":         {list(text(variableOrFile)), onceTrusted},
	"allow_host":        {list(text(hostRule)), onceTrusted},
	"hide":              {list(text(pattern)), onceTrusted},
	"warm_caches":       {boolean, never},
	"allow_signing":     {boolean, never},
	"allow_ssh_agent":   {boolean, never},
	"max_processes":     {count, onceTrusted},
	"max_memory_mib":    {count, onceTrusted},
	"max_temp_mib":      {count, onceTrusted},
	"allow_port":        {list(ports), onceTrusted},
	"publish_port":      {list(ports), onceTrusted},
	"credential":        {list(text(word)), never},
	"model":             {text(word), onceTrusted},
	"reasoning":         {choice("off", "low", "medium", "high"), onceTrusted},
	"max_output_tokens": {count, onceTrusted},

	"sandbox":        {choice(launcher.Modes()...), never},
	"provider":       {choice(presetNames()...), never},
	"base_url":       {text(baseURL), never},
	"request_path":   {text(requestPath), never},
	"key_env":        {text(variableName), never},
	"auth_header":    {text(headerName), never},
	"headers":        {table[string](headerName, text(headerValue)), never},
	"echo_reasoning": {boolean, never},
	"price":          {price, never},
	"ca_file":        {path, never},
	"pins":           {table[[]string](pinnedHost, list(text(pin))), never},
	"credentials":    {table[map[string]string](credentialName, credentialFields), never},
	"search":         {choice("searxng", "brave"), never},
	"search_url":     {text(baseURL), never},
	"proxy":          {text(proxyURL), never},
}

func keyNames() []string { return slices.Sorted(maps.Keys(keys)) }

// nearest returns the known key that takes the fewest edits to reach.
func nearest(name string) string {
	name = name[:min(len(name), 64)]
	return slices.MinFunc(keyNames(), func(a, b string) int { return distance(name, a) - distance(name, b) })
}

func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
