// Command bulkhead-supervisor serves one console on its standard input and
// output. The console starts it.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"bulkhead/supervisor"
	"bulkhead/supervisor/api/private"
)

func main() {
	if len(os.Args) > 1 {
		fmt.Fprintln(os.Stderr, "bulkhead-supervisor is started by Bulkhead. Run `bulkhead` instead.")
		os.Exit(2)
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, "bulkhead-supervisor:", err)
		os.Exit(1)
	}
}

func serve() error {
	if err := private.Keep(); err != nil {
		return fmt.Errorf("cannot protect this process's memory: %w", err)
	}
	// A call passes from goroutine to goroutine, and waking a second thread for each costs more than it saves.
	runtime.GOMAXPROCS(1)
	// A console that is gone must not end us before the ledger is in order. The
	// signal is caught and not ignored, since workers would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	return supervisor.Serve(ctx, requests(), os.Stdout, os.Stderr, os.Environ())
}
