package show

import (
	"strings"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/servers"
)

// Checked holds, for each agent, what the checkers found after its latest edits. The zero value is ready.
type Checked struct{ found map[string]string }

// News takes every result in order, and returns it less what the user has just been shown:
// a language server may find the faults that a checker has.
func (c *Checked) News(call api.Call, result api.Result) api.Result {
	switch {
	case !call.Auto:
		delete(c.found, call.Agent)
	case call.Tool == "diagnostics":
		if c.found == nil {
			c.found = map[string]string{}
		}
		c.found[call.Agent] = result.Text
	case call.Tool == servers.Key && !result.IsError:
		result.Text = servers.Unsaid(result.Text, c.found[call.Agent])
	}
	return result
}

// forModelOnly reports whether a language server's answer to the agent's own call is neither a problem nor a failure.
func forModelOnly(call api.Call, result api.Result) bool {
	return call.Tool == servers.Key && (strings.HasPrefix(result.Text, servers.Absent) ||
		!result.IsError && !strings.HasPrefix(result.Text, servers.Heading) && !strings.Contains(result.Text, servers.Skipped))
}

// ofServer words a call to lsp or lsp_rename. paths is its list of those.
func ofServer(args arguments, paths, workspace string) string {
	place := relative(args.take("path"), workspace)
	if line := string(args["line"]); place != "" && line != "" {
		place += ":" + line
	}
	operation := args.take("operation")
	if operation == servers.BeforeEdit || operation == servers.AfterEdit {
		operation = ""
	}
	what := joinSet(" ", operation, joinSet(" to ", args.take("symbol"), args.take("new_name")))
	return joinSet(" in ", what, joinSet(" ", place, paths))
}
