package local

import (
	"bulkhead/sandbox"
	"bulkhead/sandbox/appcontainer"
)

func walled() []sandbox.Backend { return []sandbox.Backend{&appcontainer.Backend{}} }
