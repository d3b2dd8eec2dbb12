//go:build unix

// Package whole replaces a file in one step, so that a crash leaves the old content or the new.
package whole

import "github.com/google/renameio/v2"

// WriteFile is os.WriteFile, in one step.
var WriteFile = renameio.WriteFile
