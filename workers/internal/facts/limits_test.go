package facts

import (
	"slices"
	"strings"
	"testing"

	"bulkhead/policy"
)

func TestALinePastALimitMayBeAnyCommand(t *testing.T) {
	nested := func(open, shut string, n int) string {
		return strings.Repeat(open, n) + "true" + strings.Repeat(shut, n)
	}
	for line, read := range map[string]bool{
		"true #" + strings.Repeat("x", maxScript-6): true,
		"true #" + strings.Repeat("x", maxScript-5): false,
		nested("( ", " )", 500):                     true,
		nested("true $(", ")", 500):                 true,
		nested("( ", " )", 50_000):                  false,
		nested("{ ", "; }", 50_000):                 false,
		strings.Repeat("(", maxScript):              false,
		nested("env ", "", maxDepth):                true,
		nested("env ", "", maxDepth+1):              false,
	} {
		anything := slices.ContainsFunc(OfCommand(line).Acts, func(a policy.Act) bool { return a.Start != nil && *a.Start == "" })
		if anything == read {
			t.Errorf("%.20q, of %d bytes: read is %v", line, len(line), !anything)
		}
	}
}
