// Package checkpoint saves and restores the workspace.
package checkpoint

import "bulkhead/workers/sdk"

// Worker serves checkpoints.
func Worker() sdk.Worker { return sdk.Worker{} }
