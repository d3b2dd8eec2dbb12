package kube

import (
	"reflect"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/workers/sdk/manualtest"
)

func TestTheManualHasTheDefaults(t *testing.T) {
	written := manualtest.Defaults(t, "kube_")
	written["image"] = "any"
	got, err := optionsOf(sandbox.Query{Options: written}, 0)
	want, _ := optionsOf(sandbox.Query{Options: map[string]string{"image": "any"}}, 0)
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the defaults in docs/settings.md give %+v (%v), and none give %+v", got, err, want)
	}
}
