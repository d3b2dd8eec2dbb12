// Package gitsync carries values between the shell's private repositories and the user's.
package gitsync

import "bulkhead/workers/sdk"

// Exporter is the part in the shell's worker.
func Exporter() sdk.Worker { return sdk.Worker{} }

// Applier changes the user's repositories.
func Applier() sdk.Worker { return sdk.Worker{} }
