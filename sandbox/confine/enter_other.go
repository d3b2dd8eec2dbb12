//go:build !linux && !windows && !darwin

package confine

// Enter does nothing: this system has no sandbox.
func Enter() {}
