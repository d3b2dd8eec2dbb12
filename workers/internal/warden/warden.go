// Package warden watches the workspace.
package warden

import "bulkhead/workers/sdk"

// Worker serves the warden.
func Worker() sdk.Worker { return sdk.Worker{} }
