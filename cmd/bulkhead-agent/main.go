// Command bulkhead-agent runs the loop between the model and the gate, inside a
// sandbox with no files, network or key. The supervisor starts it.
package main

import (
	"fmt"
	"os"
	"runtime"

	"bulkhead/sandbox/confine"
	"bulkhead/workers/agent"
	"bulkhead/workers/sdk"
)

func main() {
	confine.Enter()
	runtime.GOMAXPROCS(1) // it does one thing at a time, and waking a second thread costs more than it saves
	go agent.Warm()
	if err := sdk.Serve(sdk.Worker{Agent: agent.Serve, Tools: []sdk.Tool{agent.Side()}}); err != nil {
		fmt.Fprintln(os.Stderr, "bulkhead-agent:", err)
		os.Exit(1)
	}
}
