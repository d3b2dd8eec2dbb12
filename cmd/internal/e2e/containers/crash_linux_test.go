package containers

import (
	"cmp"
	"crypto/rand"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/sandbox/enginetest"
	"bulkhead/sandbox/sandboxtest/subject"
	"bulkhead/workers/catalog"
)

func ctr(u *harness.User, settings map[string]string, args ...string) *exec.Cmd {
	return u.Program("ctr", append([]string{"--address", settings["containerd_address"], "--namespace", settings["containerd_namespace"]}, args...)...)
}

func containers(t *testing.T, u *harness.User, settings map[string]string) []string {
	list := u.Program("podman", "ps", "--all", "--quiet")
	if settings["sandbox"] == "containerd" {
		list = ctr(u, settings, "containers", "list", "--quiet")
	}
	r := u.Launch(list).Wait()
	harness.Expect(t, r, 0)
	return strings.Fields(r.Stdout)
}

func TestACrashedSupervisorsContainersEndAndAreCollected(t *testing.T) {
	onEach(t, func(t *testing.T, u *harness.User, settings map[string]string) {
		mark := rand.Text()
		crashed := u.Start("exec", "--", "sh", "-c", "trap '' HUP TERM; : >running; sleep 600; :", mark)
		// The console's own child has the mark too, for a moment.
		harness.Eventually(t, "the command", func() bool { return u.Exists("running") && len(subject.Marked(mark)) > 1 })
		crashed.Crash()
		harness.Eventually(t, "the command's end", func() bool { return len(subject.Marked(mark)) == 0 })
		left := containers(t, u, settings)
		if settings["sandbox"] == "containerd" && len(left) == 0 {
			t.Fatal("nothing was left to collect")
		}

		live := u.Start("exec", "--", "sh", "-c", "touch started; until [ -e go ]; do sleep 0.05; done; echo lived")
		harness.Eventually(t, "the next session", func() bool { return u.Exists("started") })
		if now := containers(t, u, settings); slices.ContainsFunc(left, func(name string) bool { return slices.Contains(now, name) }) {
			t.Fatalf("of %q, some are still in %q", left, now)
		}
		harness.Expect(t, u.Run("doctor"), 0) // which collects too, and must spare a live session
		u.Write("go", "")
		harness.Expect(t, live.Wait(), 0, "lived")
		harness.Eventually(t, "the last container's removal", func() bool { return len(containers(t, u, settings)) == 0 })
	})
}

// The user is an ordinary one, who has been given the socket.
func TestAKilledDaemonLosesNoWork(t *testing.T) {
	t.Parallel()
	u, dir := harness.Ordinary(t), enginetest.Dir(t)
	settings := u.UseEngine("containerd")
	daemon, err := enginetest.StartContainerd(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(daemon.Close)
	share := func(err error) {
		if err := cmp.Or(err, os.Chmod(dir, 0o755), os.Chmod(daemon.Address, 0o666)); err != nil {
			t.Error(err)
		}
	}
	share(nil)
	settings["containerd_address"] = daemon.Address
	u.Configure(settings)

	grep := scripted.Use("grep", catalog.GrepArgs{Pattern: "kept"})
	harness.Expect(t, session(t, u, []step{
		{call: harness.Bash("echo kept before >file; touch /tmp/warm")},
		{call: harness.Bash("echo kept during >>file; ls /tmp"), want: "warm", before: daemon.Kill},
		{call: grep, want: "containerd: the daemon does not answer at " + daemon.Address},
		{call: grep, want: "kept during", before: func() { share(daemon.Restart()) }},
	}), 0)
	harness.Expect(t, onHost(u, `test -O file && test "$(id -u)" != 0 && cat file`), 0, "kept before\nkept during\n")
	if foreign := onHost(u, `find .. ! -user "$(id -u)"`); foreign.Stdout != "" {
		t.Errorf("not the user's own: %s", foreign)
	}
	harness.Expect(t, u.Run("undo"), 0)
	if u.Exists("file") {
		t.Error("the turn was not undone")
	}
	harness.Eventually(t, "the last container's removal", func() bool { return len(containers(t, u, settings)) == 0 })

	daemon.Kill()
	harness.Expect(t, u.Run("doctor"), 1, "the daemon does not answer", "Start containerd")
}
