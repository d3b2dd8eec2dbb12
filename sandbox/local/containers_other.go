//go:build !linux

package local

import "bulkhead/sandbox"

func byName() []sandbox.Backend { return nil }

func offer(sandbox.Query) string { return "" }
