//go:build !linux

package confine

// Enter does nothing: the only backend on this system is off.
func Enter() {}
