// Command bulkhead-store keeps memory and the search indexes, inside a sandbox
// that has only its own folder. The supervisor starts it.
package main

import (
	"fmt"
	"os"

	"bulkhead/sandbox/confine"
	"bulkhead/workers/sdk"
	"bulkhead/workers/store"
)

func main() {
	confine.Enter()
	if err := sdk.Serve(store.Worker()); err != nil {
		fmt.Fprintln(os.Stderr, "bulkhead-store:", err)
		os.Exit(1)
	}
}
