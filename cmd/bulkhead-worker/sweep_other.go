//go:build !windows

package main

// sweepIfAsked does nothing: only on Windows does a sandbox leave marks on files.
func sweepIfAsked() {}
