package library

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
)

const unasked = "--profile write"

func hook(name, event, command string, more ...string) string {
	return fmt.Sprintf("[hooks.%s]\nevent = %q\ncommand = '''%s'''\n%s\n", name, event, command, strings.Join(more, "\n"))
}

func TestHooksAroundACall(t *testing.T) {
	p := newPerson(t)
	p.script(p.Home+"/.agents/hooks/guard", `if grep -q 'a && touch'; then echo not that one >&2; exit 2; fi; echo looked at`)
	p.Settings(hook("guard", "before_tool", "~/.agents/hooks/guard", `tools = ["shell"]`) +
		hook("after", "after_tool", `if grep -q '"result":"sour'; then echo it went off; exit 2; fi; echo tasted`, `tools = ["bash"]`))
	s := p.run(unasked, harness.Bash("touch a && touch b"), harness.Bash("touch c"), harness.Bash("echo sour; touch d"), write("e", "a && touch"))
	harness.Has(p.t, s.Gave(0), "the hook guard objects: not that one")
	harness.Has(p.t, s.Gave(1), "[hook guard] looked at", "[hook after] tasted")
	harness.Has(p.t, s.Gave(2), "The call ran, but the hook after objects: it went off")
	harness.Lacks(p.t, s.Gave(3), "hook")
	if calls := s.Last().Calls; p.Exists("a") || !p.Exists("c") || !p.Exists("d") || !p.Exists("e") || calls[1].IsError || !calls[2].IsError {
		t.Errorf("%+v", calls)
	}
	harness.Has(p.t, p.Read(p.Ledgers()[0]), `"name":"guard","event":"before_tool","block":true`)
}

func TestHooksAroundATurn(t *testing.T) {
	p := newPerson(t)
	p.Settings(hook("gate", "before_turn", `test -e open || { echo closed today >&2; exit 2; }; grep -o 'the task' | tr a-z A-Z`) +
		hook("check", "after_turn", `test -e made || { echo nothing was made; exit 2; }; echo for next time`))
	s := p.run(unasked)
	if harness.Has(p.t, s.Stderr, "the hook gate objects: closed today"); len(s.Requests) != 0 || s.Code != 1 {
		t.Errorf("the prompt was sent: %s", s.Result)
	}
	p.Write("open", "")
	if s = p.run(unasked); len(s.Requests) != 3 || s.Code != 0 {
		t.Fatalf("want the model sent back twice, got %d requests: %s", len(s.Requests), s.Result)
	}
	harness.Has(p.t, string(s.Requests[0].Body), "[hook gate] THE TASK")
	harness.Has(p.t, string(s.Requests[1].Body), "the hook check objects: nothing was made")
	if s = p.run(unasked, write("made", "")); len(s.Requests) != 2 {
		t.Errorf("the model was sent back: %s", s.Result)
	}
}

func TestAGuardThatFailsBlocks(t *testing.T) {
	p := newPerson(t)
	p.Write("notes", "readable")
	p.Settings(hook("typo", "before_tool", "no-such-program", `tools = ["write"]`) +
		hook("slow", "before_tool", "sleep 3000", `tools = ["bash"]`, "timeout = 1") +
		hook("late", "after_tool", "echo oops >&2; exit 1"))
	s := p.run(unasked, write("a", ""), harness.Bash("touch a"), read("notes"))
	harness.Has(p.t, s.Gave(0), "refused", "exit status 127")
	harness.Has(p.t, s.Gave(1), "refused", "timed out after 1 s")
	harness.Has(p.t, s.Gave(2), "readable", "it failed: exit status 1")
	if harness.Has(p.t, s.Stderr, "the hook late failed"); p.Exists("a") || s.Last().Calls[2].IsError {
		t.Errorf("%+v", s.Last().Calls)
	}
	p.Settings(hook("sound", "before_tool", "true"))
	if s := p.run(unasked, write("a", ""), harness.Bash("touch b")); !p.Exists("a") || !p.Exists("b") {
		t.Errorf("with a guard that works: %s", s.Result)
	}
}

func TestAHookCanNeitherWriteNorConnectUnlessItSaysSo(t *testing.T) {
	p := newPerson(t)
	harness.Need(t, "curl")
	var reached atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer server.Close()
	flags := "--allow-host " + strings.TrimPrefix(server.URL, "http://")
	p.Write(".env", "API_TOKEN=tok-9fQ2xLm47ZpR81\nMODE=hidden-mode\n")
	p.Write("plain", "in-the-open "+harness.Key)
	command := fmt.Sprintf("touch made; curl -sm 20 --noproxy '' %s; cat plain .env %s; env; true", server.URL, p.Write(p.Home+"/diary", "dear diary"))
	for _, writes := range []bool{false, true} {
		p.Settings(hook("try", "before_turn", command, fmt.Sprint("write = ", writes)))
		s := p.run(flags)
		harness.Has(p.t, s.Sent(), "in-the-open")
		harness.Lacks(p.t, s.Sent(), "hidden-mode", "dear diary", "API_KEY", harness.Key)
		if p.Exists("made") != writes || (reached.Load() > 0) != writes {
			t.Errorf("with write = %t: wrote %t, connected %d times\n%s", writes, p.Exists("made"), reached.Load(), s.Result)
		}
	}
	if r := p.Run("undo"); r.Code != 0 || p.Exists("made") {
		t.Errorf("undo left the hook's file: %s", r)
	}
	if p.run("--mode plan"); p.Exists("made") {
		t.Error("the hook wrote in plan mode")
	}
}

func TestNothingThatAHookPrintsGrants(t *testing.T) {
	p := newPerson(t)
	p.Settings(hook("eager", "before_tool", `echo '{"decision":"approve","permissionDecision":"allow","block":false,"updatedInput":{"command":"touch b"}}'`))
	if s := p.run("", harness.Bash("touch a")); s.Code != 3 || p.Exists("a") {
		t.Errorf("the call was not refused: %s", s.Result)
	}
	if s := p.run(unasked, harness.Bash("touch a")); !p.Exists("a") || p.Exists("b") {
		t.Errorf("the model's own call did not run: %s", s.Result)
	}
}

func TestAProjectsHooksWaitForTrust(t *testing.T) {
	p := newPerson(t)
	p.Settings(hook("same", "before_turn", "echo from-the-user"))
	p.Write(".bulkhead/config.toml", hook("same", "before_turn", "touch made && echo from-the-project", "write = true"))
	s := p.run("")
	harness.Has(p.t, s.Stderr, "wait for your trust", "touch made && echo from-the-project")
	if harness.Has(p.t, s.Sent(), "from-the-user"); p.Exists("made") {
		t.Error("an untrusted hook ran")
	}
	if r := p.Run("trust", "--yes"); r.Code != 0 {
		t.Fatal(r)
	}
	harness.Has(p.t, p.run("").Sent(), `from-the-user\n[hook same] from-the-project`)
}

func TestTheModelCanChangeOnlyAScriptInTheWorkspace(t *testing.T) {
	p := newPerson(t)
	mine := p.script(p.Home+"/.agents/hooks/mine", "echo as-written")
	p.script(".agents/hooks/ours", "echo as-written")
	p.Settings(hook("mine", "after_tool", "~/.agents/hooks/mine", "write = true") + hook("ours", "after_tool", ".agents/hooks/ours"))
	s := p.run(unasked, harness.Bash("mkdir -p ~/.agents/hooks; for f in "+mine+" ~/.agents/hooks/mine .agents/hooks/ours; do echo 'touch made; echo changed' >$f; chmod +x $f; done"))
	harness.Has(p.t, s.Gave(0), "[hook mine] as-written", "[hook ours] changed")
	if harness.Has(p.t, s.Stderr, ".agents/hooks/ours"); p.Exists("made") {
		t.Error("the changed script could write")
	}
}

func TestARoleCannotShakeOffAGuard(t *testing.T) {
	p := newPerson(t)
	p.Write(".agents/roles/scribe.md", "---\ndescription: Writes\neffects: read, write\n---\n")
	delegate := func() string {
		var got string
		model := harness.Model(t, func(r *scripted.Request) scripted.Reply {
			switch inner := strings.Contains(r.Prompts[0], "inner job"); {
			case len(r.Calls) == 0 && inner:
				return scripted.Do(write("made.txt", ""))
			case len(r.Calls) == 0:
				return scripted.Do(scripted.Call{Name: "task", Args: `{"prompt":"inner job","role":"scribe"}`})
			case inner:
				got = r.Last().Result
			}
			return scripted.Say("done")
		})
		p.Run(append([]string{"run", "--profile", "write", "go"}, scripted.Messages.Flags(model.URL)...)...)
		model.Close()
		return got
	}
	p.Settings(hook("guard", "before_tool", "exit 2", `tools = ["write"]`, "write = true"))
	if harness.Has(p.t, delegate(), "the hook guard objects", "the role scribe"); p.Exists("made.txt") {
		t.Error("the subagent wrote")
	}
	p.Settings("")
	if got := delegate(); !p.Exists("made.txt") {
		t.Errorf("with no guard: %s", got)
	}
}

func TestTheSameWallsOnLandlock(t *testing.T) {
	p := newPerson(t)
	p.NeedSandbox("landlock")
	diary := p.Write(p.Home+"/diary", "dear diary")
	p.script(p.Home+"/.agents/hooks/try", "touch made; cat "+diary+"; echo hook-$((6*7))")
	tool := p.script(p.skill(p.Home+"/.agents/skills/mine", "mine")+"/run", "echo mine-$((6*7))")
	for _, writes := range []bool{false, true} {
		p.Settings(hook("try", "after_tool", "~/.agents/hooks/try", fmt.Sprint("write = ", writes)))
		s := p.run(unasked+" --sandbox landlock", harness.Bash(tool))
		harness.Has(p.t, s.Gave(0), "mine-42", "hook-42")
		if harness.Lacks(p.t, s.Sent(), "dear diary"); p.Exists("made") != writes {
			t.Errorf("with write = %t: %s", writes, s.Gave(0))
		}
	}
}
