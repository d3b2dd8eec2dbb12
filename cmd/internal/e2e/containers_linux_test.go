package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

// A container has no overlay over the host's build cache. It is lent, or the standard library would be compiled again.
func TestMainJobInContainers(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	copyRealModule(t, u.Workspace)
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	u.Env = append(u.Env, "GOCACHE="+strings.TrimSpace(string(cache)), "CGO_ENABLED=0")
	flags := []string{"run", "--profile", "write", "--allow-write", strings.TrimSpace(string(cache)), "--allow-env", "GOCACHE", "--allow-env", "CGO_ENABLED"}
	sound := u.Read(plantedFile)
	for _, mode := range []string{"containerd", "podman"} {
		t.Run(mode, func(t *testing.T) {
			u := u.In(t)
			u.UseEngine(mode)
			u.Write(plantedFile, strings.Replace(sound, soundLine, plantedLine, 1))
			r := u.Run(slices.Concat(flags, scripted.Messages.Flags(harness.Model(t, bugHunter).URL), []string{"The tests fail. Fix the bug."})...)
			if r.Code != 0 || !strings.Contains(r.Stdout, "Fixed "+plantedFile+".") || u.Read(plantedFile) != sound {
				t.Fatal(r)
			}
		})
	}
}
