package workers

import (
	"bulkhead/workers/internal/files"
	"bulkhead/workers/internal/hooks"
	"bulkhead/workers/internal/library"
	"bulkhead/workers/sdk"
)

// libraryWorker serves skills, roles, instruction files and hooks.
func libraryWorker(name string) sdk.Worker {
	switch name {
	case "inspect":
		return sdk.Worker{Tools: []sdk.Tool{files.Project(library.Brief), library.Role(), library.Listing()}}
	case "skill":
		return sdk.Worker{Tools: []sdk.Tool{library.Skill()}}
	case "hook", "shell":
		return sdk.Worker{Tools: []sdk.Tool{hooks.Service()}}
	case "instructions":
		return sdk.Worker{Tools: []sdk.Tool{files.Instructions()}}
	}
	return sdk.Worker{}
}
