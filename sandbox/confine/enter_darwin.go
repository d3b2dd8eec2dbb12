package confine

import "bulkhead/sandbox/internal/tether"

// Enter must be the first line of a worker program's main. The walls stand before that.
// It takes on the grant's environment and folder, and never returns in a probe or a reaper.
func Enter() { tether.Enter() }
