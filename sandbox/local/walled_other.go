//go:build !linux

package local

import "bulkhead/sandbox"

func walled() []sandbox.Backend { return nil }
