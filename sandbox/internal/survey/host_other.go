//go:build !windows

package survey

import (
	"io/fs"

	"bulkhead/sandbox"
	"bulkhead/sandbox/spelling"
)

// These are the steps in which Windows differs.

func nativeQuery(q sandbox.Query) sandbox.Query { return q }

func nativeSystem(*sandbox.Facts, sandbox.Query) {}

func isLink(_ string, info fs.FileInfo) bool { return info.Mode()&fs.ModeSymlink != 0 }

func spelled(path string) (string, error) { return spelling.OnDisk(path), nil }

func (*finder) nativePrograms() bool { return false }

func (*finder) nativeProgram(string) string { return "" }
