package supervisor

import (
	"context"
)

type repos struct{}

func (w *site) syncBefore(context.Context, *visit) error { return nil }

func (w *site) syncAfter(context.Context, *visit) {}
