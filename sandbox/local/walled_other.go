//go:build !linux && !darwin

package local

import "bulkhead/sandbox"

func walled() []sandbox.Backend { return nil }
