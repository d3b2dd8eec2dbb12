package harness

import (
	"fmt"
	"os"
	"path/filepath"

	"bulkhead/sandbox/enginetest"
)

// UseEngine makes containerd or podman the user's sandbox, on an engine that tests may use. It returns the settings that it wrote.
func (u *User) UseEngine(mode string) map[string]string {
	u.t.Helper()
	if mode == "podman" {
		u.Env = append(u.Env, enginetest.NeedPodman(u.t)...)
		return u.Configure(map[string]string{"sandbox": mode})
	}
	settings := enginetest.NeedContainerd(u.t)
	if _, err := os.Stat(filepath.Join(u.bin, "bulkhead-container")); err != nil {
		Missing(u.t, "only `make test` builds bulkhead-container")
	}
	settings["sandbox"] = mode
	return u.Configure(settings)
}

// Configure replaces the user's settings with these, and returns them.
func (u *User) Configure(settings map[string]string) map[string]string {
	u.t.Helper()
	text := ""
	for key, value := range settings {
		text += fmt.Sprintf("%s = %q\n", key, value)
	}
	u.Settings(text)
	return settings
}
