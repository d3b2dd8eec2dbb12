// Bulkhead is a terminal coding agent whose model and tools run in sandboxes.
// This program is the console. It decides nothing, and is trusted to show the
// supervisor's approvals truly.
package main

import (
	"fmt"
	"os"

	"bulkhead/cmd/bulkhead/internal/askpass"
	"bulkhead/cmd/bulkhead/internal/cli"
	"bulkhead/supervisor/api/private"
)

func main() {
	if err := private.Keep(); err != nil {
		fmt.Fprintf(os.Stderr, "bulkhead: cannot protect this process's memory: %v\n", err)
		os.Exit(1)
	}
	if askpass.IsHelper(os.Args) {
		os.Exit(askpass.Help(os.Args))
	}
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
