//go:build !linux

package main

import "context"

func backendRows() []row { return nil }

func backends(context.Context, *bench) error { return nil }
