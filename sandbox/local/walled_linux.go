package local

import (
	"bulkhead/sandbox"
	"bulkhead/sandbox/bwrap"
	"bulkhead/sandbox/landlock"
	"bulkhead/sandbox/namespaces"
)

func walled() []sandbox.Backend {
	return []sandbox.Backend{&bwrap.Backend{}, &namespaces.Backend{}, &landlock.Backend{}}
}
