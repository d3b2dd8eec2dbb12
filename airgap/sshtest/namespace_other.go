//go:build !linux

package sshtest

import (
	"errors"
	"os"
	"syscall"
)

// Only Linux has namespaces, and Start skips the test before it needs one.
type namespace struct{}

func newNamespace() (*namespace, error)   { return nil, errors.ErrUnsupported }
func (*namespace) do(func() error) error  { return errors.ErrUnsupported }
func (*namespace) close()                 {}
func openTunnel(string) (*os.File, error) { return nil, errors.ErrUnsupported }
func isolated() *syscall.SysProcAttr      { return nil }
