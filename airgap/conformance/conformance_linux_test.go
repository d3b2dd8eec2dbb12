// Package conformance_test puts the airgap's backend through the suite that
// every backend must pass, over a real ssh.
package conformance_test

import (
	"errors"
	"os"
	"os/exec"
	"testing"

	"bulkhead/airgap"
	"bulkhead/airgap/sshtest"
	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/sandboxtest"
)

func TestSuiteOverSSH(t *testing.T) {
	bin := t.TempDir()
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", bin, "bulkhead/cmd/bulkhead-worker", "bulkhead/sandbox/sandboxtest/internal/subjectmain")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	subject, err := os.ReadFile(bin + "/subjectmain")
	if err != nil {
		t.Fatal(err)
	}
	for _, mode := range []string{"bwrap", "namespaces", "landlock"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			const program, dir = "/srv/bin/subject", "/srv/check"
			remote := sshtest.Start(t, sshtest.Options{})
			remote.Write(t, program, string(subject))
			remote.Run(t, "chmod +x "+program+"; mkdir "+dir)
			over := func(mode string, verbatim bool) *airgap.Backend {
				b := &airgap.Backend{Remote: launcher.Remote{Target: remote.Alias + ":" + dir, SSHConfig: remote.Config},
					Mode: mode, Worker: bin + "/bulkhead-worker", Verbatim: verbatim}
				t.Cleanup(b.Close)
				return b
			}
			results, err := sandboxtest.Verify(t.Context(), sandboxtest.Target{Backend: over(mode, true), Outside: over("off", false),
				Program: program, Args: []string{"subject"}, Dir: dir, Environ: []string{"PATH=/usr/bin:/bin"}})
			if _, unavailable := errors.AsType[*sandbox.Unavailable](err); unavailable && os.Getenv("CI") == "" {
				t.Skip(err)
			} else if err != nil || len(results) == 0 {
				t.Fatalf("%d checks ran: %v", len(results), err)
			}
			for _, r := range results {
				// Only Landlock has gaps to admit.
				if r.Verdict != sandboxtest.Held && (r.Verdict != sandboxtest.Excused || mode != "landlock") {
					t.Errorf("%s: %s: %s", r.Name, r.Verdict, r.Detail)
				}
			}
		})
	}
}
