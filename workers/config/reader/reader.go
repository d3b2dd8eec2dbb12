// Package reader is the short-lived process in which settings are parsed. It
// gives up files, the network and other programs before it parses a byte.
package reader

import (
	"encoding/json"
	"fmt"
	"os"

	"bulkhead/workers/catalog/resolved"
	"bulkhead/workers/config"
	"bulkhead/workers/config/managed"
	"bulkhead/workers/sdk/wire"
)

// IfAsked serves one request and exits, if this process was started for that.
func IfAsked() {
	if len(os.Args) != 2 || os.Args[1] != wire.SettingsRole {
		return
	}
	if err := serve(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve() error {
	file, content, fault := managed.Read()
	if err := seal(); err != nil {
		return fmt.Errorf("cannot confine the reader of settings: %w", err)
	}
	answers := json.NewEncoder(os.Stdout)
	if err := answers.Encode(config.Variables()); err != nil {
		return err
	}
	var request resolved.Request
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		return err
	}
	var p *config.Policy
	if content != nil {
		p, fault = config.ParsePolicy(file, content)
	}
	if fault != nil {
		return answers.Encode(resolved.Answer{Fault: fault.Error()})
	}
	return answers.Encode(config.ResolveUnder(p, request))
}
