package local

import (
	"bulkhead/sandbox"
	"bulkhead/sandbox/seatbelt"
)

func walled() []sandbox.Backend { return []sandbox.Backend{&seatbelt.Backend{}} }
