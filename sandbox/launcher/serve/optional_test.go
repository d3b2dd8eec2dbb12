package serve

import (
	"strings"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/workers/sdk/wire"
)

func TestTheOptionalProgramTakesOnlyItsOwnRelease(t *testing.T) {
	if err := SameRelease(sandbox.Query{Options: map[string]string{buildOption: wire.Build()}}); err != nil {
		t.Error(err)
	}
	for _, other := range []string{"v0.0.1", ""} {
		if err := SameRelease(sandbox.Query{Options: map[string]string{buildOption: other}}); err == nil || !strings.Contains(err.Error(), "from one release") {
			t.Errorf("%q gave %v", other, err)
		}
	}
}
