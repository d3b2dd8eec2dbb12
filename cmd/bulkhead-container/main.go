// Command bulkhead-container has the backends whose libraries no other program links.
// It is optional, is never given a key, and trusts the launcher that starts it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"bulkhead/images/order"
	"bulkhead/sandbox"
	"bulkhead/sandbox/kube"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/launcher/serve"
	"bulkhead/workers/sdk/wire"
)

func main() {
	role := ""
	if len(os.Args) == 2 {
		role = os.Args[1]
	}
	switch role {
	case "--version":
		fmt.Println("bulkhead-container", wire.Build())
	case launcher.Role:
		launch(&serve.Server{HandsOver: true, Choose: chooseHere})
	case launcher.RemoteRole:
		kube.Launch()
	case order.Role:
		if err := obey(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	default:
		fmt.Fprintln(os.Stderr, "bulkhead-container is started by Bulkhead. Run `bulkhead` instead.")
		os.Exit(2)
	}
}

// launch serves a launcher of this release until its stream ends, and then until every worker is gone.
func launch(server *serve.Server) {
	// The terminal's signals are for the supervisor. This process has to clean up after it.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt, syscall.SIGHUP, syscall.SIGPIPE)
	choose := server.Choose
	server.Choose = func(ctx context.Context, c launcher.Choice) (sandbox.Backend, sandbox.Facts, error) {
		if err := serve.SameRelease(c.Query); err != nil {
			return nil, sandbox.Facts{}, err
		}
		return choose(ctx, c)
	}
	server.Serve(serve.Stdio())
	server.Wait()
}
