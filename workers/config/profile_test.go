package config

import (
	"testing"

	"bulkhead/policy"
)

func TestParseProfile(t *testing.T) {
	for typed, want := range map[string]policy.Profile{"write": policy.ProfileWrite, " Ask\r": policy.ProfileAsk, "MINIMAL": policy.ProfileMinimal} {
		if got, err := parseProfile(typed); got != want || err != nil {
			t.Errorf("%q: %s, %v", typed, got, err)
		}
	}
	if got, err := parseProfile("yolo"); err == nil || got != policy.ProfileMinimal {
		t.Errorf("an unknown name gave %s, %v", got, err)
	}
}

func TestOnlyFlagsCanBeGivenAsFlags(t *testing.T) {
	layer, err := flagLayer([]byte(`{"model":"m","max_turns":3,"key_command":["id"],"allow":["bash"]}`), place{})
	if err != nil || len(layer) != 2 || string(layer["model"].Value) != `"m"` || string(layer["max_turns"].Value) != "3" {
		t.Errorf("%v, %v", layer, err)
	}
}
