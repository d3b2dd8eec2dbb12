package workers

import (
	job "bulkhead/workers/catalog/hub"
	"bulkhead/workers/internal/git"
	"bulkhead/workers/internal/hub"
)

// StandIn runs a program that git, ssh or the console starts inside the shell's sandbox, and
// returns its exit status. It has no more authority than the command that started it.
func StandIn(args []string) int {
	if len(args) == 2 && args[0] == job.Role {
		return hub.Main(args[1])
	}
	return git.StandIn(args)
}
