// Package forward offers the supervisor's proxy inside the shell's sandbox.
package forward

import "bulkhead/workers/sdk"

// Worker is the network's part of the shell's worker.
func Worker() sdk.Worker { return sdk.Worker{} }
