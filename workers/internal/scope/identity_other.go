//go:build !unix

package scope

import "io/fs"

func (Scope) hidesFile(fs.FileInfo) bool { return false }

// Linked reports whether info is of a link.
func Linked(info fs.FileInfo) bool { return !info.Mode().IsRegular() }
