// Package store is the worker that keeps memory and the search indexes.
package store

import "bulkhead/workers/sdk"

// Worker serves the store's tools.
func Worker() sdk.Worker { return sdk.Worker{} }
