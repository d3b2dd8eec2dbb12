package docker

import (
	"encoding/json"
	"strings"
	"testing"
)

// A report counts as having the engine's own seccomp profile only if it names that. Podman names none for its built-in one.
func FuzzReport(f *testing.F) {
	f.Add(`{"SecurityOptions":["name=seccomp,profile=builtin"]}`)
	f.Add(`{"SecurityOptions":["name=seccomp,profile="]}`)
	f.Add(`{"host":{"security":{"seccompEnabled":true,"seccompProfilePath":"/etc/containers/seccomp.json"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var report info
		_ = json.Unmarshal([]byte(text), &report)
		read, _ := json.Marshal(report)
		names := func(word string) bool { return strings.Contains(string(read), word) }
		if report.profile() == "" && !names("containers/seccomp.json") && !names("builtin") && !names("default") && !names(`"SeccompEnabled":true,"SeccompProfilePath":""`) {
			t.Errorf("%s passes for the usual profile", read)
		}
	})
}
