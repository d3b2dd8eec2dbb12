package workers

import (
	"bulkhead/workers/internal/gitsync"
	"bulkhead/workers/sdk"
)

func treesWorker(name string) sdk.Worker {
	if name == "worktree" {
		return gitsync.Worktrees()
	}
	return sdk.Worker{}
}
