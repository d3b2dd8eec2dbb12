//go:build !linux || !(amd64 || arm64)

package reader

// seal does nothing: the only backend on this system is off.
func seal() error { return nil }
