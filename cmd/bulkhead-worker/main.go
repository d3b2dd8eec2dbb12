// Command bulkhead-worker serves one of Bulkhead's tools, inside its sandbox.
// The supervisor starts it.
package main

import (
	"fmt"
	"os"

	"bulkhead/airgap"
	"bulkhead/sandbox/confine"
	"bulkhead/sandbox/kube/ferry"
	"bulkhead/sandbox/kube/inpod"
	"bulkhead/sandbox/launcher/serve"
	"bulkhead/sandbox/sandboxtest/subject"
	"bulkhead/workers"
	"bulkhead/workers/config/reader"
	"bulkhead/workers/config/trial"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

func main() {
	// This comes first, since any argument may follow.
	if len(os.Args) > 2 && os.Args[1] == "--stand-in" {
		os.Exit(workers.StandIn(os.Args[2:]))
	}
	reader.IfAsked()
	trial.IfAsked()
	sweepIfAsked()
	serve.IfAsked()
	airgap.IfAsked()
	inpod.IfAsked()
	confine.Enter()
	subject.IfAsked()
	ferry.IfAsked(workers.Hidden)
	if len(os.Args) == 2 && os.Args[1] == "--version" {
		fmt.Println("bulkhead-worker", wire.Build())
		return
	}
	worker, ok := workers.Named(os.Args[len(os.Args)-1])
	if !ok {
		fmt.Fprintln(os.Stderr, "bulkhead-worker is started by Bulkhead. Run `bulkhead` instead.")
		os.Exit(2)
	}
	if err := sdk.Serve(worker); err != nil {
		fmt.Fprintln(os.Stderr, "bulkhead-worker:", err)
		os.Exit(1)
	}
}
