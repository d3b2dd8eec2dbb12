//go:build !windows

package scope

import "io/fs"

// These are the steps in which Windows differs.

func (*resolver) native(path string) (string, error) { return path, nil }

func (*resolver) spelled(name string) (string, error) { return name, nil }

func (*resolver) isLink(_ string, info fs.FileInfo) bool { return info.Mode()&fs.ModeSymlink != 0 }
