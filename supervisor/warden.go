package supervisor

import (
	"context"
)

type warden struct{}

// watchBefore brings the facts up to date for a visit that has no worker yet.
func (w *site) watchBefore(context.Context, *visit) error { return nil }

func (w *site) watchAfter(context.Context, *visit) {}

// isHidden reports whether an absolute path is a file of the workspace that is hidden now.
func (w *site) isHidden(string) bool { return false }
