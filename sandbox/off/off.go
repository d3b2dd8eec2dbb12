// Package off starts workers with no walls. They get their grant's environment
// and working folder, and are trusted with all that the user can do.
package off

import (
	"context"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/survey"
)

// Backend is --sandbox off.
type Backend struct{}

// Name implements sandbox.Backend.
func (Backend) Name() string { return "off" }

// Probe implements sandbox.Backend. There is no sandbox to try.
func (b Backend) Probe(_ context.Context, q sandbox.Query) (sandbox.Facts, error) {
	facts, err := survey.Facts(q)
	facts.Isolation = sandbox.Isolation{
		Backend:  b.Name(),
		Strength: sandbox.None,
		Gaps:     []string{"Commands can read and change all that you can, Bulkhead's settings and keys included, and can reach the network."},
		Limits:   "none",
		Fix:      fix,
	}
	facts.Isolation.Gaps = append(facts.Isolation.Gaps, facts.Windows.Gaps()...)
	return facts, err
}
