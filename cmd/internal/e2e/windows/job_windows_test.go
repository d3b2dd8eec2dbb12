package windows

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

type args = map[string]string

func flags(model *scripted.Server, more ...string) []string {
	return append(append([]string{"run", "--sandbox", "off", "--profile", "write"}, scripted.Messages.Flags(model.URL)...), more...)
}

func succeed(t *testing.T, u *harness.User, args ...string) harness.Result {
	t.Helper()
	r := u.Run(args...)
	if r.Code != 0 {
		t.Fatalf("bulkhead %q: %s", args, r)
	}
	return r
}

// results returns what the model was last told of each call.
func results(model *scripted.Server) []scripted.Call {
	requests := model.Requests()
	return requests[len(requests)-1].Calls
}

// finishing is Steps, and then an answer for as long as it is asked.
func finishing(calls ...scripted.Call) scripted.Script {
	return func(r *scripted.Request) scripted.Reply {
		if len(r.Calls) < len(calls) {
			return scripted.Do(calls[len(r.Calls)])
		}
		return scripted.Say("Done.")
	}
}

func TestTheMainJobRunsOnWindows(t *testing.T) {
	u := harness.OnWindows(t)
	const before, after = "first\r\nthe answer is 41\r\n", "first\r\nthe answer is 42\r\n"
	file := u.Write(`Source Files\Answer.txt`, before)
	u.Write(".env", "TOKEN=a-secret-of-the-user\r\n")
	model := harness.Model(t, finishing(
		scripted.Use("grep", args{"pattern": "answer is"}),
		scripted.Use("glob", args{"pattern": "**/*.txt"}),
		scripted.Use("read", args{"path": strings.ToLower(file)}),
		scripted.Use("edit", args{"path": "source files/ANSWER.txt", "old_string": "41", "new_string": "42"}),
		scripted.Use("write", args{"path": `new\note.md`, "content": "note\n"}),
		scripted.Use("read", args{"path": ".ENV"}),
		scripted.Use("bash", args{"command": `type "Source Files\Answer.txt"`}),
		scripted.Use("bash", args{"command": `echo made > made.txt`}),
		scripted.Use("bash", args{"command": "exit 7"}),
	))
	r := succeed(t, u, flags(model, "--output", "json", "Correct the answer.")...)
	for i, want := range []string{"Source Files/Answer.txt", "Source Files/Answer.txt", "the answer is 41", "Answer.txt", "note.md", "hidden", "the answer is 42", "", "exit status 7"} {
		if call := results(model)[i]; !strings.Contains(call.Result, want) || call.IsError != (i == 5 || i == 8) {
			t.Errorf("%s %s gave %q; want %q", call.Name, call.Args, call.Result, want)
		}
	}
	if names, _ := filepath.Glob(filepath.Join(filepath.Dir(file), "*")); u.Read(file) != after || len(names) != 1 || names[0] != file || u.Read("made.txt") == "" {
		t.Errorf("the edit left %q, with %q", names, u.Read(file))
	}
	system := model.Requests()[0].System
	if !strings.Contains(system, "System: windows, with the shell ") || !strings.Contains(system, "# Windows") {
		t.Errorf("the model is not told of its shell:\n%s", system)
	}
	if strings.Contains(system, "the shell cmd.exe") != strings.Contains(r.Stderr, "PowerShell was not found") {
		t.Errorf("the user and the model are told different things of the shell:\n%s", r)
	}

	var session struct{ Session string }
	if err := json.Unmarshal([]byte(r.Stdout), &session); err != nil {
		t.Fatal(err, r)
	}
	succeed(t, u, "audit", "verify", session.Session)
	succeed(t, u, "undo", "--sandbox", "off")
	if left, _ := filepath.Glob(filepath.Join(u.Workspace, "*")); u.Read(file) != before || len(left) != 2 {
		t.Errorf("undo left %q, with %q", left, u.Read(file))
	}

	again := harness.Model(t, finishing())
	succeed(t, u, flags(again, "--continue", "And now?")...)
	if asked := again.Requests()[0]; len(asked.Calls) != 9 || !strings.Contains(asked.Prompts[0], "Correct the answer.") {
		t.Errorf("the session was not resumed: %q, with %d calls", asked.Prompts, len(asked.Calls))
	}

	ledger := filepath.Join(u.Home, `AppData\Local\bulkhead\state\sessions`, session.Session, "ledger.jsonl")
	u.Write(ledger, strings.Replace(u.Read(ledger), "Correct the", "Corrupt the", 1))
	if r := u.Run("audit", "verify", session.Session); r.Code != 1 {
		t.Errorf("a changed ledger passed: %s", r)
	}
}

func TestWithNoAppContainerNothingRunsOnWindows(t *testing.T) {
	if !underWine() {
		t.Skip("this system has AppContainers")
	}
	u := harness.OnWindows(t)
	model := harness.Model(t, finishing(scripted.Use("write", args{"path": "made.txt", "content": "x"})))
	for _, mode := range []string{"auto", "on", "appcontainer"} {
		r := u.Run(flags(model, "--sandbox", mode, "Write it.")...)
		if r.Code == 0 || !strings.Contains(r.Stderr, "cannot start a sandbox: appcontainer: this system has no AppContainers") || mode == "auto" && !strings.Contains(r.Stderr, "--sandbox off") {
			t.Errorf("--sandbox %s: %s", mode, r)
		}
	}
	if _, err := os.Stat(filepath.Join(u.Workspace, "made.txt")); err == nil || len(model.Requests()) > 0 {
		t.Error("the session ran")
	}
	if r := succeed(t, u, "sandbox", "clean"); !strings.Contains(r.Stdout, "Sessions still running: 0") {
		t.Error(r)
	}
	if succeed(t, u, flags(model, "Write it.")...); u.Read("made.txt") != "x" {
		t.Error("it does not run with --sandbox off either")
	}
}

func TestRulesHoldUnderEverySpellingOnWindows(t *testing.T) {
	u := harness.OnWindows(t)
	kept := u.Write(`Private Notes\plan.txt`, "the plan")
	u.Write(`open\plan.txt`, "open to all")
	u.Write(filepath.Join(u.Home, `AppData\Roaming\bulkhead\config.toml`),
		"\ufeffdeny = ['read("+strings.ToLower(filepath.Dir(kept))+`\)', 'bash(Remove-Item *)']`+"\r\n")
	model := harness.Model(t, finishing(
		scripted.Use("read", args{"path": `OPEN\plan.txt`}),
		scripted.Use("bash", args{"command": `type open\plan.txt`}),
		scripted.Use("read", args{"path": `\\?\` + kept}),
		scripted.Use("read", args{"path": `private notes/PLAN.TXT`}),
		scripted.Use("read", args{"path": `Private Notes.\plan.txt`}),
		scripted.Use("read", args{"path": `Private Notes\plan.txt::$DATA`}),
		scripted.Use("bash", args{"command": `DEL open\plan.txt`}),
		scripted.Use("bash", args{"command": `echo x | del open\plan.txt`}),
	))
	r := u.Run(flags(model, "Look around.")...)
	if r.Code != 3 || len(results(model)) != 8 {
		t.Fatalf("want a call refused for want of an approval: %s", r)
	}
	for i, want := range []string{"open to all", "open to all", "the rule", "the rule", "a dot or a space", "stream", "denies it", "approv"} {
		if call := results(model)[i]; !strings.Contains(call.Result, want) || call.IsError != (i > 1) {
			t.Errorf("%s %s gave %q; want %q", call.Name, call.Args, call.Result, want)
		}
	}
	u.Read(`open\plan.txt`)
}
