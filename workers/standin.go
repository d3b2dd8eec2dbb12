package workers

import "bulkhead/workers/internal/git"

// StandIn runs a program that git or ssh starts inside the shell's sandbox, and
// returns its exit status. It has no more authority than the command that started it.
func StandIn(args []string) int { return git.StandIn(args) }
