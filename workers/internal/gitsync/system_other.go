//go:build !unix

package gitsync

import "os"

const noWait = 0

// No sandbox has mounts here, so nothing is synchronised.

func writable(string) bool { return true }

func tryLock(*os.File, bool) bool { return false }
