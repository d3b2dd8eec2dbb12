package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestAStartMakesOnlyTheSandboxesThatItNeeds(t *testing.T) {
	u := harness.New(t)
	bwrap := harness.Need(t, "bwrap")
	u.NeedSandbox("bwrap")
	// This one notes each worker's name, which comes just before its role. A trial has none.
	counter, log := filepath.Join(u.Root, "counting", "bwrap"), filepath.Join(u.Root, "starts")
	script := fmt.Sprintf("#!/bin/sh\nfor word; do name=$role role=$word; done\necho \"${name##*/}\" >>%q\nexec %q \"$@\"\n", log, bwrap)
	if os.Mkdir(filepath.Dir(counter), 0o755) != nil || os.WriteFile(counter, []byte(script), 0o755) != nil {
		t.Fatal("cannot write", counter)
	}
	u.Env = append(u.Env, "PATH="+filepath.Dir(counter)+":/usr/bin:/bin")
	starts := func(args ...string) (names []string) {
		t.Helper()
		_ = os.Remove(log) // at first there is none
		result := u.Run(args...)
		text, err := os.ReadFile(log)
		if err != nil {
			t.Fatal(err, result)
		}
		return slices.Sorted(strings.FieldsSeq(string(text)))
	}
	want := func(what, names string, args ...string) {
		t.Helper()
		if got := strings.Join(starts(args...), " "); got != names {
			t.Errorf("%s started %q, want %q", what, got, names)
		}
	}
	command := []string{"exec", "--sandbox", "bwrap", "--", "true"}
	if got := starts(command...); !slices.Contains(got, "bulkhead-worker") {
		t.Errorf("the first start made no trial: %q", got)
	}
	want("a command", "shell warden", command...)
	want("a task", "agent inspect warden", runArgs(harness.Model(t, scripted.Steps(scripted.Say("Done."))), "--sandbox", "bwrap", "go")...)
	u.Write(".bulkhead/config.toml", "")
	want("a command in a project with settings", "inspect shell warden", command...)
}
