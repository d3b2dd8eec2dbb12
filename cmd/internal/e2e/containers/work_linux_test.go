package containers

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/sandbox/enginetest"
	"bulkhead/workers/catalog"
)

func TestMain(m *testing.M) { harness.Main(m) }

func onEach(t *testing.T, test func(t *testing.T, u *harness.User, settings map[string]string)) {
	t.Parallel()
	modes := []string{"containerd"}
	if enginetest.AllOfPodman() {
		modes = append(modes, "podman")
	}
	for _, mode := range modes {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			u := harness.New(t)
			test(t, u, u.UseEngine(mode))
		})
	}
}

func onHost(u *harness.User, script string) harness.Result {
	return u.Launch(u.Program("/bin/sh", "-ec", script)).Wait()
}

func repository(t *testing.T, u *harness.User) {
	u.Write(filepath.Join(u.Home, ".gitconfig"), "[user]\nname = A\nemail = a@example.com\n")
	harness.Expect(t, onHost(u, "git init -q; echo old >file; git add .; git commit -qm first; echo TOKEN=made-up-value >.env"), 0)
}

// step is a call, what its result must hold, and what to do before it.
type step struct {
	call   scripted.Call
	want   string
	before func()
}

func session(t *testing.T, u *harness.User, steps []step, flags ...string) harness.Result {
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		done := len(r.Calls)
		if done > 0 && !strings.Contains(r.Last().Result, steps[done-1].want) {
			t.Errorf("call %d: want %q in %q", done, steps[done-1].want, r.Last().Result)
		}
		if done == len(steps) {
			return scripted.Say("Done.")
		}
		if steps[done].before != nil {
			steps[done].before()
		}
		return scripted.Do(steps[done].call)
	})
	return u.Run(slices.Concat([]string{"run", "--profile", "write"}, flags, scripted.Messages.Flags(model.URL), []string{"work"})...)
}

func server(t *testing.T, says string) (address string) {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, says) }))
	t.Cleanup(s.Close)
	return s.Listener.Addr().String()
}

func TestASessionWorksAsUnderBwrap(t *testing.T) {
	onEach(t, func(t *testing.T, u *harness.User, settings map[string]string) {
		repository(t, u)
		allowed, lent, other := server(t, "by the proxy"), server(t, "by its port"), server(t, "never")
		_, port, _ := strings.Cut(lent, ":")
		harness.Expect(t, session(t, u, []step{
			{call: harness.Bash("cat .env || echo unreadable; mv .env moved || echo fixed"), want: "fixed"},
			{call: harness.Bash("grep -r made-up . ; cat .env; echo status $?"), want: "status 1"},
			{call: harness.Bash("echo new >file; git add -A && git commit -qm second && git config core.pager planted && git show --stat | tail -1"), want: "1 file changed"},
			{call: harness.Bash("curl -s --noproxy '' http://" + allowed), want: "by the proxy"},
			{call: harness.Bash("curl -s http://localhost:" + port), want: "by its port"},
			{call: harness.Bash("curl -fs --noproxy '' http://" + other + " || curl -s --noproxy '*' http://" + other + " || echo both refused"), want: "both refused"},
		}, "--allow-host", allowed, "--allow-port", port), 3, "refused a connection to "+other)
		harness.Expect(t, onHost(u, "git log --format=%s; ! grep planted .git/config"), 0, "second\nfirst")
		harness.Expect(t, u.Run("undo"), 0)
		if got := u.Read("file"); got != "old\n" {
			t.Errorf("undo left %q", got)
		}
		cmd := u.Command("exec", "--", "sh", "-c", "cat; exit 7")
		cmd.Stdin = strings.NewReader("typed \x10\x11 text") // an engine's keys to detach
		harness.Expect(t, u.Launch(cmd).Wait(), 7, "typed \x10\x11 text")
		harness.Expect(t, u.Run("doctor"), 0, settings["sandbox"]+", at full strength")
	})
}

func TestAnImageIsTheToolchain(t *testing.T) {
	onEach(t, func(t *testing.T, u *harness.User, settings map[string]string) {
		repository(t, u)
		load := u.Program("podman", "load")
		if settings["sandbox"] == "containerd" {
			load = ctr(u, settings, "images", "import", "-")
		}
		load.Stdin = bytes.NewReader(enginetest.ToolboxArchive(t, "first"))
		harness.Expect(t, u.Launch(load).Wait(), 0)
		harness.Expect(t, session(t, u, []step{
			{call: harness.Bash("echo $FLAVOUR >file; cat file .env; command -v git || echo no git"), want: "no git"},
			{call: scripted.Use("read", catalog.ReadArgs{Path: "file"}), want: "first"},
		}, "--image", enginetest.Toolbox), 0)
		harness.Expect(t, u.Run("exec", "--image", enginetest.Toolbox, "--", "sh", "-c", "echo $FLAVOUR"), 0, "first")
		// The image has no git, which undo does not miss.
		harness.Expect(t, u.Run("undo"), 0)
		harness.Expect(t, onHost(u, "git fsck; git diff --exit-code; git log --format=%s"), 0, "first")
	})
}

func TestTheOptionalProgramIsNamedWhenItIsMissing(t *testing.T) {
	t.Parallel()
	u, bin := harness.New(t), t.TempDir()
	u.Configure(map[string]string{"sandbox": "containerd", "containerd_address": u.Root + "/none"})
	for _, name := range []string{"bulkhead", "bulkhead-supervisor", "bulkhead-agent", "bulkhead-worker", "bulkhead-store"} {
		if from := filepath.Join(harness.Bin(t), name); os.Link(from, filepath.Join(bin, name)) != nil {
			harness.Expect(t, u.Launch(u.Program("cp", from, bin)).Wait(), 0)
		}
	}
	harness.Expect(t, u.Launch(u.Program(bin+"/bulkhead", "doctor")).Wait(), 1, "bulkhead-container, which is missing", "make install")
}
