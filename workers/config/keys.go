package config

import (
	"maps"
	"slices"

	"bulkhead/sandbox"
)

// keys is every setting there is.
var keys = map[string]parser{
	"profile":   text(profile),
	"max_turns": count,
	"max_cost":  dollars,

	"allow": list(rule),
	"ask":   list(guard),
	"deny":  list(guard),

	"allow_read":        list(workerPath),
	"allow_write":       list(workerPath),
	"allow_env":         list(text(variableOrFile)),
	"allow_host":        list(text(verbatim)),
	"hide":              list(text(pattern)),
	"warm_caches":       boolean,
	"allow_signing":     boolean,
	"allow_ssh_agent":   boolean,
	"max_processes":     count,
	"max_memory_mib":    count,
	"max_temp_mib":      count,
	"allow_port":        list(ports),
	"publish_port":      list(ports),
	"credential":        list(text(word)),
	"model":             text(word),
	"reasoning":         choice("off", "low", "medium", "high"),
	"max_output_tokens": count,

	"sandbox":        choice(sandbox.Modes()...),
	"provider":       choice(Providers()...),
	"base_url":       text(baseURL),
	"request_path":   text(requestPath),
	"region":         text(label),
	"project_id":     text(label),
	"resource":       text(label),
	"key_env":        text(variableName),
	"key_command":    command,
	"auth_header":    text(headerName),
	"headers":        table[string](headerName, text(headerValue)),
	"echo_reasoning": boolean,
	"price":          price,
	"ca_file":        path,
	"pins":           table[[]string](pinnedHost, list(text(pin))),
	"credentials":    table[map[string]string](credentialName, credentialFields),
	"search":         choice("searxng", "brave"),
	"search_url":     text(baseURL),
	"proxy":          text(verbatim),
	"no_proxy":       text(verbatim),

	"ssh_config":           path,
	"remote_grace_seconds": graceSeconds,
	"allow_from_remote":    list(text(verbatim)),

	"image":                text(word),
	"container_cpus":       count,
	"container_runtime":    text(word),
	"containerd_address":   path,
	"containerd_namespace": text(word),

	"kube_config":               path,
	"kube_context":              text(contextName),
	"kube_namespace":            text(objectName),
	"kube_claim":                text(objectName),
	"kube_storage":              quantity,
	"kube_cpu":                  quantity,
	"kube_memory":               quantity,
	"kube_runtime_class":        text(objectName),
	"kube_user":                 count,
	"kube_expiry_seconds":       count,
	"kube_waive_network_policy": boolean,

	"theme": text(word),

	"audit_url":         text(collectorURL),
	"audit_key_env":     text(secretName),
	"audit_auth_header": text(headerName),
	"audit_content":     boolean,
	"retention_days":    count,

	"skill_catalogue": addressOrPath,
	"mcp_registry":    text(baseURL),

	"mode":           choice("chat", "plan", "agent"),
	"tools":          tools,
	"context_window": count,
	"finish_check":   boolean,
	"hooks":          hooks,
	"diagnostics":    diagnostics,
	"mcp":            mcpServers.parse,
	"plugins":        plugins.parse,
	"chat":           chats,
	"lsp":            languageServers,
	"debuggers":      debugAdapters,
	"store_url":      storeURL,
	"chromium":       workerPath,
	"documents":      list(workerPath),

	"fallback_model":     text(word),
	"fallback_provider":  choice(Providers()...),
	"fallback_base_url":  text(baseURL),
	"side_model":         text(word),
	"side_provider":      choice(Providers()...),
	"side_base_url":      text(baseURL),
	"side_jobs":          list(choice(sideJobs...)),
	"embedding_model":    text(word),
	"embedding_provider": choice(Providers()...),
	"embedding_base_url": text(baseURL),
}

// Keys lists every setting.
func Keys() []string { return slices.Sorted(maps.Keys(keys)) }

// nearest returns the known key that takes the fewest edits to reach.
func nearest(name string) string {
	name = name[:min(len(name), 64)]
	return slices.MinFunc(Keys(), func(a, b string) int { return distance(name, a) - distance(name, b) })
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
