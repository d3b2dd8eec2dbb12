//go:build linux

package terminal

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestFirstRunGoesThroughTheWizard(t *testing.T) {
	u := newUser(t)
	u.Env = slices.DeleteFunc(u.Env, func(entry string) bool { return strings.Contains(entry, "_API_KEY=") })
	// Not harness.Model, which would mind the wizard's request for a list of models.
	model, err := scripted.Start(scripted.Config{Key: harness.Key, Script: scripted.Steps(scripted.Say("Hello to you."))})
	harness.Must(t, err)
	defer model.Close()

	w := launch(t, u, u.Command())
	w.see("Bulkhead needs a model", "Number")
	w.press(ctrlC)
	w.ends(130)

	w = launch(t, u, u.Command("say hello"))
	for _, step := range [][2]string{
		{"Watch the demo", "3"}, {"Which API", "2"}, {"Its address", model.URL}, {"How does it know you", "1"},
		{"Paste the key", harness.Key}, {"Model", "scripted"},
	} {
		w.see(step[0])
		w.press(step[1] + "\r")
	}
	w.idle("Hello to you.")
	if text := w.leave(); strings.Contains(text, harness.Key) || strings.Contains(text, "Resumed") {
		t.Errorf("the key is on the screen, or the session is not shown as new:\n%s", text)
	}
	harness.Has(t, lastPrompt(model), "say hello")
}

func TestAFaultyKeyFileIsNamed(t *testing.T) {
	u := newUser(t)
	u.Env = slices.DeleteFunc(u.Env, func(entry string) bool { return strings.Contains(entry, "_API_KEY=") })
	harness.Has(t, u.Run("run", "hi").Stderr, "no model is set up")
	u.Write(u.Home+"/.local/state/bulkhead/keys/stored", "")
	file := u.Write(u.Home+"/.local/state/bulkhead/keys/keys.json", "{")
	for mode, cause := range map[os.FileMode]string{0o644: "open to other users", 0o600: "is damaged"} {
		harness.Must(t, os.Chmod(file, mode))
		harness.Has(t, u.Run("run", "hi").Stderr, cause)
		harness.Has(t, u.Run("doctor").Stdout, cause)
		w := launch(t, u, u.Command())
		w.ends(2)
		harness.Has(t, w.Raw(), cause)
	}
}

func TestAnApprovalARefusalUndoAndResume(t *testing.T) {
	for name, user := range map[string]func(testing.TB) *harness.User{"whoever tests": harness.New, "ordinary": harness.Ordinary} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := user(t)
			u.NeedSandbox("auto")
			u.Write("keep.txt", "mine")
			model := harness.Model(t, scripted.Steps(bash("echo made > made.txt"), bash("rm keep.txt"), scripted.Say("I left it."), scripted.Say("Again.")))
			w := start(t, u, model)
			w.see(open)
			w.press("tidy up\r")
			w.see("│ echo made > made.txt", armed)
			w.press("y")
			w.see("│ rm keep.txt", armed)
			w.press("t")
			w.see("What should it do instead?")
			w.press("leave it alone\r")
			w.idle("/undo to take back")
			if !u.Exists("made.txt") || !u.Exists("keep.txt") {
				t.Fatalf("made.txt and keep.txt should both be there:\n%s", w.Text())
			}
			harness.Has(t, model.Requests()[2].Last().Result, "leave it alone")

			w.press("/undo\r")
			harness.Eventually(t, "the undo", func() bool { return !u.Exists("made.txt") })
			w.press("/exit\r")
			harness.Has(t, w.ends(0), "You allowed once", "You refused", "bulkhead --resume")

			w = start(t, u, model)
			w.see("I left it.")
			w.press("more\r")
			w.idle("Again.")
			harness.Has(t, w.leave(), "Resumed session", "› tidy up")
			harness.Has(t, strings.Join(model.Requests()[3].Prompts, "\n"), "tidy up", "more")

			w = start(t, u, model, "--new")
			w.see(open)
			if text := w.leave(); strings.Contains(text, "tidy up") || strings.Contains(text, "Resumed") {
				t.Errorf("--new resumed:\n%s", text)
			}
		})
	}
}

func TestKeysTypedAheadNeverAnswer(t *testing.T) {
	u := newUser(t)
	typed := make(chan struct{})
	steps := scripted.Steps(bash("touch ran"), scripted.Say("Stopped."))
	model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
		select {
		case <-typed:
		case <-t.Context().Done():
		}
		return steps(r)
	})
	w := start(t, u, model, "go")
	w.see("esc to interrupt")
	w.press("y")
	w.see("> y")
	close(typed)
	w.see(armed)
	w.press("as you say" + pasted("y"))
	w.see("> yas you sayy", armed)
	w.press("n")
	w.see("Stopped.", "> yas you sayy")
	if u.Exists("ran") {
		t.Errorf("the command ran:\n%s", w.Text())
	}
}

func TestEscInterruptsAndGivesTheQueueBack(t *testing.T) {
	u := newUser(t)
	model := harness.Model(t, scripted.Steps(bash("echo started; sleep 600"), scripted.Say("Second answer.")))
	w := start(t, u, model, "--profile", "write", "go")
	w.see("│ started")
	w.press("and then this\r")
	w.see("queued: and then this")
	w.press("\x1b")
	w.see("Interrupted", "> and then this")
	w.press("\r")
	w.idle("Second answer.")
	harness.Has(t, lastPrompt(model), "and then this")
	w.press(ctrlC)
	w.see("Ctrl-C again")
	w.press(ctrlC)
	w.ends(0)
}

func TestEachLineReachesTheScrollbackOnceAcrossResizes(t *testing.T) {
	u := newUser(t)
	var answer strings.Builder
	var want []string
	for n := range 300 {
		want = append(want, fmt.Sprintf("line %03d 日本語", n))
		answer.WriteString("- " + want[n] + "\n")
	}
	model := harness.Model(t, scripted.Steps(scripted.Reply{Text: answer.String(), Fault: scripted.Stall}))
	w := start(t, u, model, "go")
	harness.Eventually(t, "the answer", func() bool { return strings.Contains(w.Raw(), "line 000") })
	harness.Must(t, w.Resize(40, 24))
	w.see("line 299", "scripted · ask")
	harness.Must(t, w.Resize(200, 30))
	w.see(open)
	w.press(esc)
	w.idle("Interrupted")
	if got := regexp.MustCompile(`line \d+ 日本語`).FindAllString(w.leave(), -1); !slices.Equal(got, want) {
		t.Errorf("got %d lines:\n%s", len(got), w.Text())
	}
}

func TestEscapeSequencesStayText(t *testing.T) {
	u := newUser(t)
	const attack = "\x1b]52;c;aGk=\x07\x1b[2J\u202e"
	call := bash("echo '" + attack + "'")
	call.Text, call.Reasoning = "text"+attack, "thought"+attack
	w := start(t, u, harness.Model(t, scripted.Steps(call, scripted.Say("Over."))), "go")
	w.see(`\x1b]52;c;aGk=\x07\x1b[2J\u202e`, armed)
	w.press("y")
	w.idle("Over.")
	w.press(ctrlO + `!printf '\033[2J\033]52;c;aGk=\a'` + "\r")
	w.see("Tab attaches")
	w.leave()
	for _, sequence := range []string{"\x1b]52", "\x1b[2J", "\u202e"} {
		if strings.Contains(w.Raw(), sequence) {
			t.Errorf("%q reached the terminal", sequence)
		}
	}
}

func TestProjectSettingsWaitForTrust(t *testing.T) {
	u := newUser(t)
	u.Write(".bulkhead/config.toml", "profile = \"write\"\n")
	model := harness.Model(t, func(*scripted.Request) scripted.Reply { return scripted.Say("Answered.") })
	for _, step := range [][2]string{{"n", "profile ask"}, {"y", "profile write"}} {
		w := start(t, u, model, "--new", "go")
		w.see("Trust this project's settings?", "write", armed)
		w.press(step[0])
		w.idle("Answered.")
		w.see(step[1])
		w.leave()
	}
}

func TestPlainModesNeverRedraw(t *testing.T) {
	for name, c := range map[string]struct{ env, flag, forbidden string }{
		"accessible": {"TERM=xterm", "--accessible", `\x1b\[[0-9;]*[ABCDHJKm]`},
		"dumb":       {"TERM=dumb", "--new", `\x1b`},
	} {
		t.Run(name, func(t *testing.T) {
			u := newUser(t)
			u.Env = append(u.Env, c.env)
			w := start(t, u, harness.Model(t, scripted.Steps(bash("touch ran"), scripted.Say("Over."))), c.flag, "go")
			w.see("Question: ", "touch ran", "Your answer:")
			w.press("y\r")
			w.see("Over.", "/undo")
			w.press("/profile\r")
			w.see("Type one")
			w.press("minimal\r")
			w.see("profile minimal")
			w.leave()
			if found := regexp.MustCompile(c.forbidden).FindString(w.Raw()); found != "" || !u.Exists("ran") {
				t.Errorf("found %q in:\n%q", found, w.Raw())
			}
		})
	}
}

func TestColourFollowsTheBackgroundAndNoColor(t *testing.T) {
	u := newUser(t)
	model := harness.Model(t, scripted.Steps())
	const dark, light = "38;5;75", "38;5;25"
	for _, c := range []struct{ env, theme, want string }{{"NO_COLOR=", "auto", dark}, {"NO_COLOR=", "light", light}, {"NO_COLOR=1", "light", ""}} {
		u.Env = append(u.Env, c.env)
		w := start(t, u, model, "--new", "--theme", c.theme)
		w.see(open)
		w.leave()
		if coloured := regexp.MustCompile(`\x1b\[[0-9;]*m`).MatchString(w.Raw()); coloured != (c.want != "") || !strings.Contains(w.Raw(), c.want) {
			t.Errorf("%+v: %q", c, w.Raw())
		}
	}
}

func TestTheTaskListIsShownUnaskedAndAgainOnResuming(t *testing.T) {
	u := newUser(t)
	list := catalog.TodoArgs{Tasks: []catalog.Task{
		{Text: "Find it", State: "done"}, {Text: "Fix it\x1b[2J", State: "in_progress"}, {Text: "Test it", State: "pending"},
	}}
	model := harness.Model(t, scripted.Steps(scripted.Do(scripted.Use("todo", list)), scripted.Say("Under way.")))
	for _, args := range [][]string{{"--profile", "minimal", "go"}, {"--continue"}} {
		w := start(t, u, model, args...)
		w.idle("Under way.")
		text := w.leave()
		harness.Has(t, text, "Tasks 1 of 3 done", "✓ Find it", `▸ Fix it\x1b[2J`, "○ Test it")
		t.Log(text)
	}
}
