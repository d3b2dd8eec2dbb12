//go:build !linux

package main

import (
	"context"
	"errors"
)

func terminalRows() []row { return nil }

func terminal(context.Context, *bench) error { return errors.ErrUnsupported }
