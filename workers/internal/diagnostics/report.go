package diagnostics

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"bulkhead/workers/internal/scope"
)

// The bytes of findings that follow an edit, and that the model gets when it asks.
const (
	editRoom = 3000
	listRoom = 20_000
)

func hasErrors(found []finding) bool {
	return slices.ContainsFunc(found, func(f finding) bool { return !f.warning })
}

// distinct sorts by place, and drops repeats, such as those of a package and of its tests.
func distinct(found []finding) []finding {
	slices.SortFunc(found, func(a, b finding) int {
		return cmp.Or(strings.Compare(a.path, b.path), a.line-b.line, a.column-b.column, strings.Compare(a.message, b.message))
	})
	return slices.Compact(found)
}

func tally(found []finding) string {
	counts := map[bool]int{}
	for _, f := range found {
		counts[f.warning]++
	}
	count := func(n int, noun string) string {
		if n != 1 {
			noun += "s"
		}
		return fmt.Sprintf("%d %s", n, noun)
	}
	switch {
	case len(found) == 0:
		return "no problems"
	case counts[true] == 0:
		return count(counts[false], "error")
	}
	return count(counts[false], "error") + ", " + count(counts[true], "warning")
}

// report lists the errors and then the warnings, in about room bytes.
func report(granted scope.Scope, found []finding, room int) string {
	var out strings.Builder
	bars, left := granted.Bars(), len(found)
	for _, grade := range []string{"error", "warning"} {
		for _, f := range found {
			if f.warning != (grade == "warning") || out.Len() > room {
				continue
			}
			if left--; f.path != "" {
				fmt.Fprintf(&out, "%s:%s: ", granted.Show(f.path), strings.TrimSuffix(fmt.Sprintf("%d:%d", f.line, f.column), ":0"))
			}
			// A message quotes its file.
			if f.path != "" && (bars(f.path) != nil || granted.Hides(f.path)) {
				f.message = "(not shown, as the file may not be read" + granted.ByPolicy(f.path) + ")"
			}
			fmt.Fprintf(&out, "%s: %s\n", grade, f.message)
		}
	}
	if left > 0 {
		fmt.Fprintf(&out, "[%d more left out.]\n", left)
	}
	return out.String()
}
