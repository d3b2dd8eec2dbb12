//go:build !linux && !windows && !darwin

package confine

// Enter does nothing: the only backend on this system is off.
func Enter() {}
