package layout

import (
	"fmt"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/plan"
)

// Describe fills in what is true of every backend that has namespaces.
func Describe(facts *sandbox.Facts, backend string, overlays bool) {
	facts.Isolation = sandbox.Isolation{Backend: backend, Strength: sandbox.Full, Layers: []string{"namespaces", "no capabilities", "seccomp"}}
	if abi := plan.LandlockABI(); abi > 0 {
		facts.Isolation.Layers = append(facts.Isolation.Layers, fmt.Sprintf("Landlock ABI %d", abi))
	}
	facts.Can = sandbox.Abilities{Mounts: true, Overlays: overlays, OwnLoopback: true}
	if !sandbox.Within("/tmp", append(facts.Writable(), facts.AllowRead...)...) {
		facts.Temp = ""
	}
}
