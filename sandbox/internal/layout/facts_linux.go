package layout

import (
	"fmt"
	"os"
	"slices"
	"strings"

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
	if !sandbox.Within("/tmp", slices.Concat([]string{facts.Workspace, facts.CacheDir, facts.Origin}, facts.AllowWrite, facts.AllowRead)...) {
		facts.Temp = ""
	}
}

// Fix guesses at the cause of a failed start, from the machine's settings.
func Fix() string {
	is := func(setting, value string) bool {
		text, _ := os.ReadFile("/proc/sys/" + setting) // absent on most machines
		return strings.TrimSpace(string(text)) == value
	}
	switch {
	case is("kernel/apparmor_restrict_unprivileged_userns", "1"):
		return "AppArmor restricts user namespaces here, as on Ubuntu 24.04: install bubblewrap, and load its profile with `sudo /usr/lib/bulkhead/apparmor/setup`, or the same under your PREFIX (see docs/install.md)."
	case is("kernel/unprivileged_userns_clone", "0"):
		return "Allow user namespaces: `sudo sysctl kernel.unprivileged_userns_clone=1`."
	case is("user/max_user_namespaces", "0"):
		return "Allow user namespaces: `sudo sysctl user.max_user_namespaces=15000`."
	}
	return "Allow user namespaces. In Docker, that takes `--security-opt` with seccomp=unconfined, apparmor=unconfined and systempaths=unconfined (see docs/sandbox.md)."
}
