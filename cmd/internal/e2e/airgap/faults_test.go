//go:build linux

package airgap

import (
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
)

func awaitStderr(t *testing.T, r *harness.Running, text string) {
	t.Helper()
	harness.Eventually(t, text, func() bool {
		_, stderr := r.Output()
		return strings.Contains(stderr, text)
	})
}

func TestAResultOutlastsADropWithinTheGracePeriod(t *testing.T) {
	l := newLaptop(t, sshtest.Options{})
	model := harness.OneByOne(t, harness.Bash("echo ran >>count; "+pause+"; echo result-$((6*7)); : >finished"))
	running := l.task(model, "build it")
	l.await("waiting")
	l.host.Drop()
	awaitStderr(t, running, "the link to "+l.host.Alias+" is down")
	l.host.Reset() // so that only a new login can mend it
	l.put("go", "")
	l.await("finished")
	l.host.Restore()

	r := wantExit(t, running.Wait(), 0, "Reconnecting", "The link to "+l.host.Alias+" is back", answered)
	wantNone(t, r.Stderr, "lost", "may or may not")
	wantResults(t, model, "result-42")
	results, runs := strings.Count(lastRequest(t, model).Last().Result, "result-42"), l.there("cat count")
	if results != 1 || runs != "ran\n" || l.host.Logins() < 2 {
		t.Errorf("%d results of %q, in %d logins", results, runs, l.host.Logins())
	}
}

func TestPastTheGracePeriodTheOutcomeIsUnknown(t *testing.T) {
	l := newLaptop(t, sshtest.Options{})
	model := harness.OneByOne(t, harness.Bash("echo ran >>count; "+pause), harness.Bash("cat count"))
	running := l.task(model, "--remote-grace", "5s", "build it")
	l.await("waiting")
	l.host.Drop()
	awaitStderr(t, running, "the sandboxes on "+l.host.Alias+" are lost")
	l.awaitIdleHost()
	l.host.Restore()

	wantExit(t, running.Wait(), 0, "grace period of 5s", "may or may not have finished", answered)
	wantResults(t, model, "It may or may not have taken effect", "ran")
	if runs := l.there("cat count"); runs != "ran\n" {
		t.Errorf("the command left %q", runs)
	}
}

func TestAMissingFolderIsNamed(t *testing.T) {
	l := newLaptop(t, sshtest.Options{})
	l.there("rm -r " + folder)
	model := harness.OneByOne(t)
	const message = `there is no folder "` + folder + `" on the host`
	wantExit(t, l.task(model, "go").Wait(), 2, message, "Make it there first")
	wantExit(t, l.shell("true"), 2, message)
	wantExit(t, l.remote("doctor").Wait(), 1, message)
	l.host.Run(t, "mkdir "+folder)
	wantExit(t, l.task(model, "go").Wait(), 0, answered)
}

func TestAHostWithoutBwrap(t *testing.T) {
	l := newLaptop(t, sshtest.Options{NoBwrap: true})
	wantExit(t, l.shell("true", "--sandbox", "bwrap"), 1, "bwrap", "not installed", l.host.Alias)
	wantExit(t, l.remote("doctor").Wait(), 0, "unavailable: ", "bubblewrap")
	// Another backend stands in.
	l.host.Write(t, "secret", "in the home folder\n")
	wantExit(t, l.shell("cat "+l.host.Home+"/secret"), 1, "cat: ")
	wantExit(t, l.shell("cat "+l.host.Home+"/secret", "--allow-read", "~/secret"), 0, "in the home folder")
}

func TestCleanLeavesNoTrace(t *testing.T) {
	l := newLaptop(t, sshtest.Options{})
	l.put("notes", "first\n")
	list := func() string {
		return l.host.RunAs(t, sshtest.Root, `find /home /srv /tmp /var/tmp /run /dev/shm | sort`)
	}
	clean := func() harness.Result { return l.Run("airgap", "--clean", "--ssh-config", l.host.Config, l.host.Alias) }
	before := list()
	wantExit(t, l.task(harness.OneByOne(t, read("notes"), edit("notes", "first", "second"), harness.Bash("git status; touch ~/kept /tmp/kept")), "go").Wait(), 0)
	// A laptop that dies in an outage leaves its sandboxes waiting.
	abandoned := l.remote("exec", "--", "bash", "-c", pause)
	l.await("waiting")
	l.host.Drop()
	abandoned.Crash() // with no goodbye, which TCP would deliver when the link is back
	l.host.Reset()
	l.host.Restore()
	l.there("rm waiting; pgrep -f '^bash -c : >waiting'")
	harness.Has(t, list(), "bulkhead-worker")

	wantExit(t, clean(), 0, "Removed from "+l.host.Alias+": "+l.host.Home+"/.bulkhead-airgap")
	l.awaitIdleHost()
	if after := list(); after != before {
		t.Errorf("the host had\n%s\nand has\n%s", before, after)
	}
	wantExit(t, clean(), 0, "Bulkhead keeps nothing on "+l.host.Alias)
}
