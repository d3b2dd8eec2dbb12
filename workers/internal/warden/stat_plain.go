//go:build !linux && !darwin

package warden

import "io/fs"

// addSystem adds no inode, so that files are known by their paths alone.
func addSystem(*status, fs.FileInfo) {}
