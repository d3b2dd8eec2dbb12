//go:build amd64 || arm64

package confine

import "testing"

func TestTracingNeedsAKernelThatFiltersAfterTheTracer(t *testing.T) {
	for release, want := range map[string]bool{"3.10.0-1160.el7.x86_64": false, "4.7.10": false, "": false, "4.8.0": true, "4.18.0-553.el8": true, "6.1.0-13-amd64": true} {
		if filtersAfterTracer(release) != want {
			t.Errorf("%q: want %v", release, want)
		}
	}
}
