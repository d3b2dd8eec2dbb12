//go:build linux

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/sandbox"
)

func verified(t *testing.T, u *harness.User, status int, args ...string) sandbox.Verification {
	t.Helper()
	result := u.Run(append([]string{"doctor", "--verify", "--json"}, args...)...)
	var report struct {
		OK       bool
		Verified sandbox.Verification
	}
	if err := json.Unmarshal([]byte(result.Stdout), &report); err != nil || result.Code != status || report.OK != (status == 0) {
		t.Fatalf("%v\n%s", err, result)
	}
	return report.Verified
}

func TestDoctorVerifiesTheBackendThatYourSettingsName(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"bwrap", "namespaces", "landlock"} {
		u := harness.Ordinary(t)
		u.NeedSandbox(backend)
		u.Settings("sandbox = '" + backend + "'\n")
		got := verified(t, u, 0)
		if got.Backend != backend || len(got.With(sandbox.Held)) < 80 || len(got.With(sandbox.Excused)) > 0 != (backend == "landlock") {
			t.Errorf("%+v", got)
		}
		if left, _ := os.ReadDir(u.Workspace); len(left) > 0 {
			t.Errorf("the workspace has %v", left)
		}
	}
}

func TestDoctorFindsEveryWallMissingWithNoSandbox(t *testing.T) {
	t.Parallel()
	result := harness.New(t).Run("doctor", "--verify", "--sandbox", "off")
	if result.Code != 1 || !strings.Contains(result.Stdout, "✗ missing    shell cannot read the home folder: it was allowed") || strings.Contains(result.Stdout, "excused") {
		t.Fatal(result)
	}
	for line := range strings.Lines(result.Stdout) {
		// A worker is untraceable with no sandbox too.
		if strings.HasPrefix(line, "✓ held") && strings.Contains(line, "cannot") && !strings.Contains(line, "its worker") {
			t.Error(line)
		}
	}
}

func TestDoctorSaysWhyItCouldNotVerify(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	u.Env = append(u.Env, "PATH="+filepath.Join(u.Home, "empty"))
	if got := verified(t, u, 1, "--sandbox", "bwrap"); !strings.Contains(got.Problem, "not installed") || len(got.Checks) > 0 {
		t.Errorf("%+v", got)
	}
}
