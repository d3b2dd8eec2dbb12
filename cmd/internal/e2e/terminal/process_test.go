//go:build linux

package terminal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/proctree"
	"bulkhead/cmd/internal/scripted"
)

func TestASignalLeavesTheTerminalSaneAndNoProcess(t *testing.T) {
	for _, sig := range []syscall.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT} {
		t.Run(sig.String(), func(t *testing.T) {
			u := newUser(t)
			w := start(t, u, harness.Model(t, scripted.Steps(bash("echo started; sleep 600"))), "--profile", "write", "go")
			w.see("│ started")
			tree := w.Tree()
			harness.Must(t, w.Cmd.Process.Signal(sig))
			w.ends(128 + int(sig))
			for _, p := range tree {
				harness.Eventually(t, "the end of "+strings.Join(p.Args, " "), func() bool { return !p.Alive() })
			}
		})
	}
}

func TestAKilledSupervisorIsNamedAndStartedAgain(t *testing.T) {
	u := newUser(t)
	model := harness.Model(t, scripted.Steps(bash("touch ran"), scripted.Say("Back again.")))
	w := start(t, u, model, "first")
	w.see(armed)
	for _, p := range w.Tree() {
		if strings.HasSuffix(p.Args[0], "bulkhead-supervisor") {
			harness.Must(t, syscall.Kill(p.PID, syscall.SIGKILL))
		}
	}
	w.see("the supervisor ended unexpectedly (signal: killed)", "Not answered")
	w.press("second\r")
	w.idle("Back again.")
	w.leave()
	harness.Has(t, strings.Join(model.Requests()[1].Prompts, "\n"), "first", "second")
}

func TestCtrlZReturnsToTheShell(t *testing.T) {
	u := newUser(t)
	model := harness.Model(t, scripted.Steps(scripted.Say("Still here.")))
	line := strings.Join(u.Command(scripted.Messages.Flags(model.URL)...).Args, " ")
	w := launch(t, u, u.Program(harness.Need(t, "bash"), "--norc", "-m", "-c", line+"; echo stopped; read -r; fg"))
	w.see(open)
	w.press("a draft" + ctrlZ)
	w.see("stopped")
	if mode, err := w.Mode(); err != nil || *mode != *w.before {
		t.Errorf("the shell got a raw terminal: %v", err)
	}
	w.press("\n")
	w.see("> a draft")
	w.press("\r")
	w.idle("Still here.")
	w.leave()
}

func TestOneBangIsSandboxedAndTwoAreNot(t *testing.T) {
	u := newUser(t)
	outside := u.Write(filepath.Join(u.Home, "outside.txt"), "only-outside\n")
	model := harness.Model(t, scripted.Steps(scripted.Say("First."), scripted.Say("Second.")))
	w := start(t, u, model)
	w.see(open)
	w.press("!cat " + outside + "\r")
	w.idle("exit status 1")

	w.press(pasted("!!touch pasted") + "\r")
	w.idle("First.")
	if u.Exists("pasted") || strings.Contains(string(model.Requests()[0].Body), "exit status 1") {
		t.Error("a pasted command ran, or an output went to the model unasked")
	}

	// The command finds its own record, so that was written before it started.
	w.press("!!grep -c outside.txt " + u.Ledgers()[0] + " >count; test -t 0 && cat " + outside + " && read -r a && echo got-$a\r")
	w.see("only-outside")
	w.press("it\r")
	w.see("got-it", "Tab attaches")
	w.press("\tlook\r")
	w.idle("Second.")
	harness.Has(t, string(model.Requests()[1].Body), "only-outside", "got-it")
	if count := strings.TrimSpace(u.Read("count")); count != "2" {
		t.Errorf("the ledger had %s records of commands, want the sandboxed one and this one", count)
	}
	w.leave()
}

func TestCtrlCReachesACommandOutside(t *testing.T) {
	// A shell starts a background job with SIGINT ignored.
	for name, before := range map[string]string{"as usual": "", "started with it ignored": "trap '' INT; "} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			line := strings.Join(u.Command(scripted.Messages.Flags(harness.Model(t, scripted.Steps()).URL)...).Args, " ")
			w := launch(t, u, u.Program("/bin/sh", "-c", before+"exec "+line))
			w.see(open)
			w.press("!true\r") // this waits until the session is ready, and !! does not
			w.idle("Tab attaches")
			w.press("!!sleep 600\r")
			// Not sooner: dash loses a signal that comes while it starts a program.
			harness.Eventually(t, "sleep", func() bool {
				return slices.ContainsFunc(w.Tree(), func(p proctree.Process) bool { return slices.Equal(p.Args, []string{"sleep", "600"}) })
			})
			w.press(ctrlC)
			w.idle("exit status 130")
			w.leave()
		})
	}
}

func TestTooManyImagesAreRefusedAndTheDraftStays(t *testing.T) {
	u := newUser(t)
	var paths string
	for _, name := range []string{"a", "b", "c", "d"} {
		paths += u.Write(filepath.Join(u.Home, name+".png"), "\x89PNG\r\n\x1a\n"+strings.Repeat("x", 3<<20)) + "\n"
	}
	w := start(t, u, harness.Model(t, scripted.Steps(scripted.Say("Still here."))))
	w.see(open)
	w.press("look" + pasted(paths) + "\r")
	w.see("the message is too large", "> look [Image 1: a.png]", "[Image 4: d.png]")
	w.press(ctrlC + "hello\r")
	w.idle("Still here.")
	if text := w.leave(); strings.Contains(text, "supervisor") {
		t.Errorf("the supervisor ended:\n%s", text)
	}
}

func TestTheEditorAndAMentionMakeThePrompt(t *testing.T) {
	u := newUser(t)
	u.Write("notes.txt", "what the file says")
	editor := u.Write(filepath.Join(u.Home, "editor"), "#!/bin/sh\nstty -a | grep -q ' icanon' && sed -i s/draft/edited/ \"$1\"\n")
	harness.Must(t, os.Chmod(editor, 0o755))
	u.Env = append(u.Env, "EDITOR="+editor)
	model := harness.Model(t, scripted.Steps(scripted.Say("Read.")))
	w := start(t, u, model)
	w.see(open)
	w.press("a draft" + ctrlG)
	w.see("> a edited")
	w.press(" @not")
	w.see("notes.txt")
	w.press("\t")
	w.see("@notes.txt")
	w.press("\r")
	w.idle("Read.")
	w.press(up)
	w.see("> a edited @notes.txt")
	w.press(ctrlC)
	w.leave()
	harness.Has(t, string(model.Requests()[0].Body), "a edited", "what the file says")
}
