//go:build !linux

package main

import "errors"

var errNotLinux = errors.New("the benchmark needs Linux's namespaces and /proc")

func onDisk(string) error { return errNotLinux }
