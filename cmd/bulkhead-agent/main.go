// Command bulkhead-agent runs the loop between the model and the gate, inside a
// sandbox with no files, network or key. The supervisor starts it.
package main

import (
	"fmt"
	"os"

	"bulkhead/sandbox/confine"
	"bulkhead/workers/agent"
	"bulkhead/workers/sdk"
)

func main() {
	confine.Enter()
	if err := sdk.Serve(sdk.Worker{Agent: agent.Serve}); err != nil {
		fmt.Fprintln(os.Stderr, "bulkhead-agent:", err)
		os.Exit(1)
	}
}
