//go:build !linux && !windows

package confine

// Enter does nothing: the only backend on this system is off.
func Enter() {}
