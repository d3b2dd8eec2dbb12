package serve

import (
	"strings"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
)

func TestAnotherSystemsModeIsAnsweredWithAllOfThisOnes(t *testing.T) {
	_, _, err := chooseHere(t.Context(), launcher.Choice{Mode: "seatbelt"}, nil)
	if err == nil {
		t.Fatal("it was chosen")
	}
	_, offered, _ := strings.Cut(err.Error(), "on this system\n")
	for _, mode := range sandbox.Modes() {
		if strings.Contains(offered, " "+mode) == (mode == "seatbelt" || mode == "appcontainer") {
			t.Errorf("%s: got %q", mode, err)
		}
	}
}
