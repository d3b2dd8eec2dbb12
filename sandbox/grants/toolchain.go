package grants

import (
	"slices"

	"bulkhead/sandbox"
)

func (d *draft) warmth() sandbox.Caches {
	if d.facts.Can.Overlays {
		return d.facts.Build.Layered
	}
	return d.facts.Build.Plain
}

func (d *draft) toolchains() {
	if d.shell || d.apart {
		d.give(sandbox.ReadOnly, sandbox.ForToolchain, d.facts.Build.Paths...)
		d.hide(sandbox.ForToolchain, d.facts.Build.Secrets...)
	}
}

// caches runs after Bulkhead's own paths were hidden, and must not bring one back.
func (d *draft) caches() {
	if !d.shell && !d.apart {
		return
	}
	for _, m := range d.warmth().Mounts {
		overlaps := func(own string) bool {
			return sandbox.Within(own, m.Path, m.Source) || own != d.facts.CacheDir && (sandbox.Within(m.Path, own) || sandbox.Within(m.Source, own))
		}
		if sandbox.Within(m.Path, d.facts.CacheDir) || !slices.ContainsFunc(d.facts.Own, overlaps) {
			d.tree[m.Path] = m
		}
	}
}
