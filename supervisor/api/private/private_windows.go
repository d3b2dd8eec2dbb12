// Package private keeps a process that holds keys from being read.
package private

// Keep has nothing to do: Windows writes no core dumps unasked.
func Keep() error { return nil }
