// Package git holds the git tools, the signer, and the programs that stand in
// for gpg and ssh's network inside the shell's sandbox. Only the signer is a
// boundary: it trusts its environment, and nothing in a request.
package git

import (
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// InShell is git's part of the shell's worker.
func InShell() sdk.Worker {
	return sdk.Worker{Tools: []sdk.Tool{sdk.NewTool("git_commit", commit), sdk.NewService(wire.ToolOfferAgent, offerAgent)}}
}

// Signer signs git objects, and stands between the shell and the user's ssh-agent.
func Signer() sdk.Worker {
	return sdk.Worker{Tools: []sdk.Tool{
		sdk.NewService(wire.LentSigner, sign), sdk.NewService(wire.LentAgent, useAgent), sdk.NewService(wire.ToolOfferAgent, reachAgent),
	}}
}

// Readers are the tools that only read a repository.
func Readers() []sdk.Tool {
	return []sdk.Tool{sdk.NewTool("git_status", status), sdk.NewTool("git_diff", diff), sdk.NewTool("git_log", log)}
}
