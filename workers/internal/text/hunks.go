package text

import (
	"slices"
	"strings"
)

// groups gathers the hunks that the unified form shows as one.
func (d Diff) groups() (groups [][]hunk) {
	for i, h := range d.hunks {
		if i == 0 || h.a0-d.hunks[i-1].a1 > 2*contextLines {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], h)
	}
	return groups
}

// Hunks is Unified, a hunk at a time, each cut at limit bytes.
func (d Diff) Hunks(limit int) (shown []string) {
	for _, group := range d.groups() {
		d.hunks = group
		shown = append(shown, d.Unified(limit))
	}
	return shown
}

// Revert returns after, less the chosen ones of Compare(before, after).Hunks.
// It reports false if there is no such hunk.
func Revert(before, after string, chosen []int) (string, bool) {
	groups := Compare(before, after).groups()
	a, b := lines(before), lines(after) // with their own line ends
	var kept []string
	at := 0
	for i, group := range groups {
		if slices.Contains(chosen, i) {
			for _, h := range group {
				kept, at = append(append(kept, b[at:h.b0]...), a[h.a0:h.a1]...), h.b1
			}
		}
	}
	return strings.Join(append(kept, b[at:]...), ""), !slices.ContainsFunc(chosen, func(i int) bool { return i < 0 || i >= len(groups) })
}
