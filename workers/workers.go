// Package workers picks a worker by the name that policy gives it. Each serves
// only its own tools, and trusts the supervisor alone.
package workers

import (
	"bulkhead/workers/internal/files"
	"bulkhead/workers/internal/search"
	"bulkhead/workers/internal/shell"
	"bulkhead/workers/sdk"
)

// Named returns the worker of this name.
func Named(name string) (sdk.Worker, bool) {
	switch name {
	case "shell":
		return shell.Worker(), true
	case "inspect":
		return sdk.Worker{Tools: []sdk.Tool{files.Preview(), files.Project()}}, true
	}
	for _, tool := range []sdk.Tool{
		files.Read(), files.Write(), files.Edit(), files.MultiEdit(), files.ListDir(), search.Glob(), search.Grep(),
	} {
		if tool.Name() == name {
			return sdk.Worker{Tools: []sdk.Tool{tool}}, true
		}
	}
	return sdk.Worker{}, false
}
