//go:build !linux

package main

import "bulkhead/images"

// engineOf returns nil, since only Linux has the backends for containers.
func engineOf(string) *images.Engine { return nil }
