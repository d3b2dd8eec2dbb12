// Package shell is the worker that runs commands: the model's, through the bash
// and job tools, and the user's own, through Exec. It has no more authority than those
// commands and is not a boundary: the sandbox around it is. Its environment is
// the grant's, and is passed on as it is.
package shell

import "bulkhead/workers/sdk"

// Worker serves the tools and Exec.
func Worker() sdk.Worker {
	s := newShell()
	return sdk.Worker{Tools: s.tools(), Exec: s.exec}
}
