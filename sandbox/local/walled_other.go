//go:build !linux && !darwin && !windows

package local

import "bulkhead/sandbox"

func walled() []sandbox.Backend { return nil }
