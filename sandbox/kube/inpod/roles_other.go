//go:build !linux

package inpod

// IfAsked does nothing: a pod is on Linux.
func IfAsked() {}
