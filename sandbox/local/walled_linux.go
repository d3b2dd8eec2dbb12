package local

import (
	"bulkhead/sandbox"
	"bulkhead/sandbox/bwrap"
	"bulkhead/sandbox/landlock"
)

func walled() []sandbox.Backend { return []sandbox.Backend{&bwrap.Backend{}, &landlock.Backend{}} }
