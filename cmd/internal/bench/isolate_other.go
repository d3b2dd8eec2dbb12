//go:build !linux

package main

import (
	"context"
	"errors"
)

var errNotLinux = errors.New("the benchmark needs Linux's namespaces and /proc")

func isolated(context.Context, []string) error { return errNotLinux }
func furnish() error                           { return errNotLinux }
func onDisk(string) error                      { return errNotLinux }
