//go:build !linux

package main

import (
	"context"
	"errors"
)

func mcpRows() []row { return nil }

func mcp(context.Context, *bench) error { return errors.ErrUnsupported }
