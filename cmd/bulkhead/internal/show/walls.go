package show

import (
	"fmt"
	"strings"

	"bulkhead/sandbox"
)

// Walls lists the checks of a backend, with those that need attention last.
func (s Style) Walls(v sandbox.Verification) string {
	if v.Problem != "" {
		return s.paint(bad, "✗") + " " + hanging("The sandbox was not checked: "+v.Problem, "  ")
	}
	var out strings.Builder
	out.WriteString(s.paint(strong, "Checks of "+Line(v.Backend)) + "\n")
	var counts []string
	for _, kind := range []struct {
		verdict     sandbox.Verdict
		mark, count string
	}{
		{sandbox.Held, s.paint(good, "✓"), "held"},
		{sandbox.Unproven, s.paint(quiet, "-"), "unproven, since the control was refused too"},
		{sandbox.Excused, s.paint(caution, "!"), "excused by the sandbox's listed gaps"},
		{sandbox.Missing, s.paint(bad, "✗"), "missing"},
	} {
		checks := v.With(kind.verdict)
		for _, c := range checks {
			fmt.Fprintf(&out, "%s %-10s %s\n", kind.mark, kind.verdict, joinSet(": ", Line(c.Name), Line(c.Detail)))
		}
		if len(checks) > 0 {
			counts = append(counts, fmt.Sprint(len(checks), " ", kind.count))
		}
	}
	fmt.Fprintf(&out, "\nOf %d checks: %s.\n", len(v.Checks), strings.Join(counts, "; "))
	if !v.OK() {
		out.WriteString("Do not rely on this sandbox here.\n")
	}
	return out.String()
}
