package supervisor

import (
	"context"
	"net"

	"bulkhead/supervisor/internal/pool"
)

type lending struct{}

// lend sets a new shell up for what the user lends it: signing, and the ssh-agent.
func (w *site) lend(context.Context, *pool.Worker) error { return nil }

// lent returns what serves the shell's connections to NAME.bulkhead.invalid, or nil.
func (w *site) lent(string) func(context.Context, net.Conn) { return nil }
