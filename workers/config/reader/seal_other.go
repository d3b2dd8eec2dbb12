//go:build !darwin && (!linux || !(amd64 || arm64))

package reader

// seal does nothing: this system has no way for a running program to confine itself.
func seal() error { return nil }
