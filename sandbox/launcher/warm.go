package launcher

import "context"

// Warm starts the launcher's process ahead of need. The next request reports a failure.
func (l *Launcher) Warm(ctx context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.revive(ctx)
}
