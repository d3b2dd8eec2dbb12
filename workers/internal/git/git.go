// Package git holds the git tools, and signing.
package git

import "bulkhead/workers/sdk"

// InShell is git's part of the shell's worker.
func InShell() sdk.Worker { return sdk.Worker{} }

// Signer signs git objects.
func Signer() sdk.Worker { return sdk.Worker{} }

// Readers are the tools that only read a repository.
func Readers() []sdk.Tool { return nil }
