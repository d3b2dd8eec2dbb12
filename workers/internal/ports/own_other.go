//go:build !unix

package ports

// own is empty: it is asked only where a sandbox has a localhost of its own.
func own() []uint16 { return nil }
