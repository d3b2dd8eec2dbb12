//go:build !unix

package ports

// own is empty, since no command runs on this system.
func own() []uint16 { return nil }
