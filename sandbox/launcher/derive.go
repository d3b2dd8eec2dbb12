package launcher

import (
	"context"
	"fmt"
	"slices"
	"time"

	"bulkhead/policy"
	"bulkhead/sandbox/terms"
)

// Derive asks what a row's worker gets on the machine of these facts.
func (l *Launcher) Derive(facts terms.View, row policy.Row) (Derived, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	p, err := l.request(ctx, Request{Derive: &Derivation{facts, row}})
	if err != nil {
		return Derived{}, err
	}
	p.close()
	if !capped(p.first.Derived.Grant, facts.Workspace, row) {
		return Derived{}, fmt.Errorf("the grant of the %s worker exceeds its effects", row.Worker)
	}
	return p.first.Derived, nil
}

// capped states the rule a second time, apart from the code that derives grants.
func capped(g terms.Grant, workspace string, row policy.Row) bool {
	if row.Effects.Has(policy.Exec) && !row.Extras.Has(policy.Apart) {
		return true
	}
	exceeds := func(m terms.Mount) bool {
		return m.Access != terms.Hidden && terms.Within(workspace, m.Path) && m.Purpose != terms.ForSystem && m.Purpose != terms.ForGit &&
			(row.Effects&(policy.ReadFs|policy.WriteFs) == policy.Pure || m.Access == terms.ReadWrite && !row.Effects.Has(policy.WriteFs))
	}
	return (!g.Trace || row.Extras.Has(policy.Trace)) && (!g.Egress || row.Effects.Has(policy.Net)) && (!g.Exec || row.Extras&(policy.Programs|policy.Apart) != 0) && !slices.ContainsFunc(g.Mounts, exceeds)
}
