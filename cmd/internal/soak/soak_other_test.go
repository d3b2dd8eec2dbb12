//go:build slow && !linux

package soak

import "testing"

// With no test at all, `make soak` would pass.
func TestSoak(t *testing.T) { t.Fatal("the soak runs only on Linux") }
