// Package conformance_test puts the airgap's backend through the suite that
// every backend must pass, and through failures of its link, over a real ssh.
package conformance_test

import (
	"errors"
	"os"
	"testing"

	"bulkhead/airgap"
	"bulkhead/airgap/sshtest"
	"bulkhead/sandbox"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/sandboxtest"
)

func TestSuiteOverSSH(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"bwrap", "namespaces", "landlock"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			const dir = "/srv/check"
			remote := sshtest.Start(t, sshtest.Options{})
			program := install(t, remote, "subjectmain")
			remote.Run(t, "mkdir "+dir)
			over := func(mode string, verbatim bool) *airgap.Backend {
				b := &airgap.Backend{Remote: launcher.Remote{Target: remote.Alias + ":" + dir, SSHConfig: remote.Config},
					Mode: mode, Worker: built(t, "bulkhead-worker"), Verbatim: verbatim}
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
