//go:build !linux

package isolate

import "context"

// Run needs Linux.
func Run(context.Context, []string, []string) error { return ErrNoNamespaces }

// Furnish needs Linux.
func Furnish() error { return ErrNoNamespaces }
