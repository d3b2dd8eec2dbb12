//go:build linux

package airgap

import (
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

func TestInstructionsAndProjectSettingsAreTheHosts(t *testing.T) {
	l := newLaptop(t, sshtest.Options{})
	l.Write("AGENTS.md", "Follow the decoy.\n")
	l.Write(".bulkhead/config.toml", "deny = ['bash(echo *)']\n")
	l.put("AGENTS.md", "Follow the host.\n")
	l.put(".bulkhead/config.toml", "deny = ['bash(touch *)']\nallow_read = ['/srv/notes']\n")
	l.host.Write(t, "/srv/notes/today", "the host's notes\n")

	model := harness.OneByOne(t, harness.Bash("touch made"), harness.Bash("echo $HOSTNAME; pwd"))
	wantExit(t, l.task(model, "go").Wait(), 0, "bulkhead trust --remote "+l.host.Alias+":"+folder)
	wantResults(t, model, "bash(touch *)", folder)
	request := string(lastRequest(t, model).Body)
	harness.Has(t, request, "Follow the host.")
	wantNone(t, request, "decoy", l.Workspace)
	if l.has("made") {
		t.Error("a command ran that the host's settings deny")
	}

	wantExit(t, l.shell("cat /srv/notes/today"), 1)
	wantExit(t, l.remote("trust", "--yes").Wait(), 0, "/srv/notes", "Trusted")
	wantExit(t, l.shell("cat /srv/notes/today; touch made"), 0, "the host's notes")
}

func TestUndoAndContinueAreTheHosts(t *testing.T) {
	l := newLaptop(t, sshtest.Options{})
	l.NeedSandbox("auto")
	l.put("notes", "first\n")
	l.Write("notes", "first\n")
	change := func(to string) *scripted.Server {
		return harness.OneByOne(t, read("notes"), edit("notes", "first", to))
	}
	wantExit(t, l.task(change("remote"), "work on the host").Wait(), 0, "notes")
	// The decoy's session and checkpoint are the later ones.
	wantExit(t, l.Run(append(scripted.Messages.Flags(change("decoy").URL), "run", "--profile", "write", "work on the decoy")...), 0)

	model := harness.OneByOne(t)
	wantExit(t, l.task(model, "--continue", "go on").Wait(), 0)
	prompts := strings.Join(lastRequest(t, model).Prompts, "\n")
	harness.Has(t, prompts, "work on the host", "go on")
	wantNone(t, prompts, "decoy")

	wantExit(t, l.remote("undo", "--diff").Wait(), 0, "-first", "+remote")
	for _, step := range []struct {
		args []string
		want string
	}{{nil, "first\n"}, {[]string{"--redo"}, "remote\n"}, {[]string{"notes"}, "first\n"}} {
		wantExit(t, l.remote("undo", step.args...).Wait(), 0)
		if there, here := l.there("cat notes"), l.Read("notes"); there != step.want || here != "decoy\n" {
			t.Errorf("after undo %q the host has %q, and the laptop %q", step.args, there, here)
		}
	}
}

func TestJobsRunOnTheHostAndEndWithTheSession(t *testing.T) {
	l := newLaptop(t, sshtest.Options{})
	l.put("place", "the host's file\n")
	l.Write("place", "the decoy\n")
	model := harness.OneByOne(t,
		scripted.Call{Name: "bash", Args: `{"command":"cat place; exec sleep 987","background":true}`},
		scripted.Call{Name: "job_output", Args: `{"job":1,"for_text":"file"}`},
		scripted.Call{Name: "terminal", Args: `{"command":"read n; echo got $((n*7)); sleep 600"}`},
		scripted.Call{Name: "job_input", Args: `{"job":2,"text":"6\n","for_text":"got"}`},
		harness.Bash(pause+"; echo went"))
	running := l.task(model, "go")
	l.await("waiting")
	l.there("pgrep -fx 'sleep 987'")
	l.put("go", "")
	wantExit(t, running.Wait(), 0)
	wantResults(t, model, "job 1", "the host's file\n[job 1: running]", "job 2", "got 42", "went")
	l.awaitIdleHost()
}

func TestDoctorExaminesTheHost(t *testing.T) {
	l := newLaptop(t, sshtest.Options{})
	here, there, _ := strings.Cut(wantExit(t, l.remote("doctor").Wait(), 0).Stdout, "On "+l.host.Alias)
	harness.Has(t, here, "On this machine", "key from ")
	harness.Has(t, there, l.host.Alias+":"+folder, "bwrap, at full strength", "A session can run.")
	wantNone(t, here+there, l.Workspace)
}

func TestDoctorVerifiesTheHostsWalls(t *testing.T) {
	l := newLaptop(t, sshtest.Options{NoBwrap: true})
	wantExit(t, l.remote("doctor", "--verify").Wait(), 0, "Checks of namespaces", "held       shell cannot read the home folder")
}
