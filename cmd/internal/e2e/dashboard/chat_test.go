//go:build linux

package dashboard

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

const (
	brokenScript = "#!/bin/sh\n# Greets whoever is named, or the world.\nname=$1\necho \"Hello, $name!\"\n"
	answer       = "`greet.sh` took its first argument as it was, so with none it greeted nobody.\n\n" +
		"- It now falls back to **world**.\n- `check.sh` passes.\n\n| Argument | Output |\n|---|---|\n| none | Hello, world! |\n| `Ada` | Hello, Ada! |\n\n```sh\nsh greet.sh Ada\n```"
)

func fixing() []scripted.Reply {
	return []scripted.Reply{
		{Reasoning: "The script is the place to start.", Calls: []scripted.Call{call("read", "path", "greet.sh")}},
		{Text: "With no argument `$1` is empty, so the script greets nobody. A default fixes that.",
			Calls: []scripted.Call{call("edit", "path", "greet.sh", "old_string", "name=$1", "new_string", "name=${1:-world}")}},
		scripted.Do(call("bash", "command", "sh check.sh")),
		scripted.Say(answer),
	}
}

func (s *site) writeProject() {
	s.Write("greet.sh", brokenScript)
	s.Write("check.sh", `[ "$(sh greet.sh)" = "Hello, world!" ] && echo "ok: 1 check passed"`+"\n")
}

func TestATaskWithApprovalsIsCompletedByKeyboard(t *testing.T) {
	s := newSite(t, map[string][]scripted.Reply{
		"greet.sh prints": fixing(),
		"Remove":          {scripted.Do(call("bash", "command", "rm check.sh")), scripted.Do(scripted.Call{Name: "ask_user", Args: `{"question":"Rename it?","options":["Rename","Leave"]}`}), scripted.Say("Left as it is.")},
	})
	s.writeProject()
	s.token = s.must("token", "create", "laptop", "--profile", "ask")
	s.serve()
	s.browse("task", map[string]func(){"nothing has changed": func() {
		if s.Read("greet.sh") != brokenScript {
			t.Error("the file changed before the approval")
		}
	}})
	requests := s.model.Requests()
	calls := requests[len(requests)-1].Calls
	if !strings.Contains(s.Read("greet.sh"), "${1:-world}") || s.Read("check.sh") == "" ||
		!strings.Contains(calls[len(calls)-2].Result, "CI needs it") || !strings.Contains(calls[len(calls)-1].Result, "Leave") {
		t.Errorf("%s\n%+v", s.Read("greet.sh"), calls)
	}
}

func TestScriptInANameAnOutputOrAnAnswerStaysText(t *testing.T) {
	const name = "<img src=x onerror=window.ran=1>\u202etxt.sh"
	s := newSite(t, map[string][]scripted.Reply{"<b>": {
		scripted.Do(call("write", "path", name, "content", "<script>window.ran=1</script>\u200b\n")),
		scripted.Do(call("bash", "command", "cat ./*.sh; printf '<svg onload=window.ran=1>\\342\\200\\256' #\r\u202e\x1b[2K")),
		scripted.Say("<script>window.ran=1</script> [click](javascript:window.ran=1) ![pixel](https://elsewhere.example/p.png) \u202egnp.exe\n\n" +
			"| <iframe srcdoc=x> | b |\n|-|-|\n\n```<img src=x onerror=window.ran=1>\n</pre><script>window.ran=1</script>\n```"),
	}})
	s.token = s.must("token", "create", "laptop", "--profile", "ask")
	s.serve()
	s.browse("hostile", nil)
	if _, err := os.Stat(filepath.Join(s.Workspace, name)); err != nil {
		t.Error(err)
	}
}

func TestThePageOutlastsACancelARestartAndARevocation(t *testing.T) {
	s := newSite(t, map[string][]scripted.Reply{
		"Count": {{Text: "One, two, three", Fault: scripted.Stall}},
		"Again": {{Text: "Withdrawn words", Fault: scripted.Cut}, scripted.Say("Here again.")},
	})
	s.token = s.must("token", "create", "laptop")
	s.serve()
	s.browse("faults", map[string]func(){
		"kill": func() {
			_ = s.server.Cmd.Process.Kill()
			s.server.Wait()
		},
		"start":  func() { s.serve() },
		"revoke": func() { s.must("token", "revoke", "laptop") },
	})
	if requests := s.model.Requests(); slices.ContainsFunc(requests[len(requests)-1].Prompts, func(p string) bool { return strings.Contains(p, "/mode") }) {
		t.Error("a slash command went to the model")
	}
}

func TestAWeakSandboxIsShownOnEveryPageAndOnTheApproval(t *testing.T) {
	s := newSite(t, map[string][]scripted.Reply{"Run": {scripted.Do(call("bash", "command", "true")), scripted.Say("Ran.")}})
	s.token = s.must("token", "create", "laptop", "--profile", "ask")
	s.serve("--sandbox", "off")
	s.browse("weak", nil)
}

func TestTwoApprovalsTheTaskListSubagentsAndAJobsRunsAreShown(t *testing.T) {
	s := newSite(t, map[string][]scripted.Reply{
		"Share": {
			scripted.Do(scripted.Call{Name: "todo", Args: `{"tasks":[{"text":"Plan it","state":"done"},{"text":"<b>Share it</b>","state":"in_progress"}]}`}),
			scripted.Do(call("task", "prompt", "Left half", "role", "explore"), call("task", "prompt", "Right half", "role", "explore")),
			scripted.Do(scripted.Call{Name: "todo", Args: `{"tasks":[{"text":"Plan it","state":"done"},{"text":"<b>Share it</b>","state":"done"}]}`}),
			scripted.Say("Both have answered."),
		},
		"Left":  {scripted.Do(call("read", "path", "left.txt")), scripted.Say("Left is read.")},
		"Right": {scripted.Do(call("read", "path", "right.txt")), scripted.Say("Right is read.")},
		"Check": {scripted.Say("All is well."), scripted.Do(call("bash", "command", "true")), scripted.Say("I may not.")},
	})
	s.Write("left.txt", "west")
	s.Write("right.txt", "east")
	s.must("cron", "add", "nightly", "0 0 29 2 *", "Check it.")
	s.must(s.modelFlags("cron", "run", "nightly")...)
	s.Run(s.modelFlags("cron", "run", "nightly")...)
	s.token = s.must("token", "create", "laptop", "--profile", "minimal")
	s.serve()
	s.browse("crowd", map[string]func(){"two are open": func() {
		harness.Eventually(t, "two open approvals", func() bool {
			var all string
			files, _ := filepath.Glob(s.Home + "/.local/state/bulkhead/sessions/*/events.jsonl")
			for _, file := range files {
				all += s.Read(file)
			}
			return len(regexp.MustCompile(`"type":"approval".*"tool":"read"`).FindAllString(all, -1)) == 2
		})
	}})
}
