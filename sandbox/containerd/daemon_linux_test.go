package containerd

import (
	"testing"

	"bulkhead/workers/sdk/manualtest"
)

func TestTheManualHasTheDefaults(t *testing.T) {
	if got, want := daemonOf(manualtest.Defaults(t, "containerd_")), daemonOf(nil); got != want {
		t.Errorf("the defaults in docs/settings.md give %+v, and none give %+v", got, want)
	}
}
