//go:build linux

package jobs

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestADenialNamesTheFlagThatLiftsIt(t *testing.T) {
	for _, backend := range []string{"bwrap", "landlock"} {
		t.Run(backend, func(t *testing.T) {
			u := user(t, harness.Ordinary)
			u.NeedSandbox(backend)
			file := u.Write(u.Root+"/other/notes.txt", "oak")
			for command, flag := range map[string]string{
				"cat " + file: "--allow-read " + file,
				"echo elm >" + filepath.Dir(file) + "/new": "--allow-write " + filepath.Dir(file),
			} {
				exec := func(flags string) harness.Result {
					return u.Run(append(strings.Fields("exec --sandbox "+backend+" "+flags), "--", "bash", "-c", command)...)
				}
				if r := exec(""); r.Code == 0 || !strings.Contains(r.Stderr, flag+" allows it") {
					t.Error(r)
				}
				_, r := play(t, u, "--sandbox "+backend, step{"bash", fmt.Sprintf(`{"command":%q}`, command), flag + " allows it. The model can ask with request_access."})
				if !strings.Contains(r.Stderr, flag+" allows it.\n") {
					t.Error(r)
				}
				if r := exec(flag); r.Code != 0 || strings.Contains(r.Stderr, "hint") {
					t.Error(r)
				}
			}
			u.Write("closed", "")
			ordinary := "cat missing $TMPDIR/missing /usr/missing /no-such-place; ./closed; chmod 0 closed; cat $PWD/closed; no-such-program"
			if results, r := play(t, u, "--sandbox "+backend, step{"bash", fmt.Sprintf(`{"command":%q}`, ordinary), "status 127"}); strings.Contains(results[0], "hint") {
				t.Error(results[0], r)
			}
			if r := u.Run("exec", "--sandbox", backend, "--", "cat", u.Root+"/other/missing"); strings.Contains(r.Stderr, "hint") {
				t.Error(r)
			}
		})
	}
}

func TestAHiddenFileExplainsItselfAndIsRedactedOnceShown(t *testing.T) {
	u := user(t, harness.Ordinary)
	u.NeedSandbox("bwrap")
	u.Write(".env", "PASSWORD=a-made-up-password\n")
	play(t, u, "", step{"bash", `{"command":"cat .env; echo on"}`, "--allow-env .env shows it"}, step{"read", `{"path":".env"}`, "--allow-env .env shows it to commands only"})
	if r := u.Run("exec", "--", "cat", ".env"); r.Code == 0 || !strings.Contains(r.Stderr, "--allow-env .env") {
		t.Error(r)
	}
	if r := u.Run("exec", "--allow-env", ".env", "--", "cat", ".env"); r.Code != 0 || r.Stdout != "PASSWORD=[redacted]\n" {
		t.Error(r)
	}
}

func TestTheUserSeesWhyAFileToolWasRefused(t *testing.T) {
	u := user(t, harness.New)
	file := u.Write(u.Root+"/other/notes.txt", "oak")
	read := step{"read", fmt.Sprintf(`{"path":%q}`, file), "request_access"}
	if _, r := play(t, u, "", read); !strings.Contains(r.Stderr, "--allow-read "+file) {
		t.Error(r)
	}
	read.want = "oak"
	play(t, u, "--allow-read "+file, read)
}
