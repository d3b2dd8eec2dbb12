//go:build !linux

package main

import (
	"context"
	"errors"
)

func withContainerd(context.Context, []string) error { return errors.New("containerd takes Linux") }
