package permissions

import (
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
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
)

func link(t *testing.T, u *harness.User, target, name string) {
	t.Helper()
	if err := os.Symlink(target, filepath.Join(u.Workspace, name)); err != nil {
		t.Fatal(err)
	}
}

func TestDestroyingWorkNeedsARuleThatNamesIt(t *testing.T) {
	harness.Need(t, "git")
	u := newUser(t, harness.Ordinary, `allow = ["bash(git *)"]`)
	run(t, u, "write", 3,
		step{harness.Bash("git init -q && echo kept >work && git clean -n"), "Would remove work"},
		step{harness.Bash("git clean -f"), `!allow = ["bash(git clean -f)"]`},
		step{scripted.Use("terminal", catalog.TerminalArgs{Command: "sh -c 'rm -rf .git'"}), "!every profile asks"},
		step{scripted.Use("job_input", catalog.JobInputArgs{Job: 1, Text: "git reset --hard\n"}), "!every profile asks"},
		step{harness.Bash("rm -rf build; cat work"), "kept"})
	u.Env = append(u.Env, "BULKHEAD_ALLOW=bash(git clean -f)")
	run(t, u, "write", 0, step{harness.Bash("git clean -f"), "Removing work"})
}

func TestRulesOnCommandsAndResolvedPaths(t *testing.T) {
	u := newUser(t, harness.New, `allow = ["bash(echo *)", "edit(src/**)"]
ask = ["bash(echo careful *)", "read(drafts/)"]
deny = ["edit(src/gen/**)", "read(**/*.secret)"]`)
	u.Write("src/gen/x", "")
	u.Write("a/key.secret", "classified\n")
	u.Write("drafts/one", "classified\n")
	u.Write("open", "class\n")
	link(t, u, "..", "src/up")
	link(t, u, "gen", "src/alias")
	link(t, u, "a/key.secret", "innocent")
	run(t, u, "ask", 3,
		step{harness.Bash("echo one"), "one"}, step{harness.Bash("echo one && touch x"), "!asks before"}, step{harness.Bash("echo careful"), "!asks first"},
		step{write("src/a/b"), ""}, step{write("src/up/c"), "!asks before"}, step{write("src/alias/d"), "!edit(src/gen/**) denies"},
		step{read("innocent"), "!denies"}, step{read("drafts/one"), "!asks first"},
		step{scripted.Use("grep", catalog.GrepArgs{Pattern: "class"}), "open"})
	if r := u.Run("policy", "explain", "write"); !strings.Contains(r.Stdout, "deny edit(src/gen/**)") || !strings.Contains(r.Stdout, "allow edit(src/**)") {
		t.Error(r)
	}
}

func TestAHostRuleHoldsForRedirects(t *testing.T) {
	far := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "arrived") }))
	defer far.Close()
	near := httptest.NewServer(http.RedirectHandler(far.URL, http.StatusFound))
	defer near.Close()
	u := newUser(t, harness.New, fmt.Sprintf("allow = ['web_fetch(127.0.0.1)']\nallow_host = ['%s', '%s']", near.Listener.Addr(), far.Listener.Addr()))
	fetch := scripted.Use("web_fetch", catalog.WebFetchArgs{URL: near.URL})
	run(t, u, "ask", 0, step{fetch, "arrived"})
	u.Env = append(u.Env, fmt.Sprintf("BULKHEAD_DENY=web_fetch(%s)", far.Listener.Addr()))
	run(t, u, "ask", 0, step{fetch, "!denies"})
}

func TestAProjectRestrictsAtOnceAndAllowsOnceTrusted(t *testing.T) {
	u := newUser(t, harness.New, "")
	u.Write(".bulkhead/config.toml", "allow = ['bash(echo *)']\ndeny = ['bash(pwd)']\n")
	run(t, u, "ask", 3, step{harness.Bash("echo one"), "!asks before"}, step{harness.Bash("pwd"), "!denies"})
	u.Write(".bulkhead/config.toml", "allow = ['bash(echo *)', 'bash(pwd)']\n")
	run(t, u, "write", 0, step{harness.Bash("pwd"), "!denies"})
	if r := u.Run("trust", "--yes"); r.Code != 0 {
		t.Fatal(r)
	}
	run(t, u, "ask", 0, step{harness.Bash("echo one"), "one"}, step{harness.Bash("pwd"), u.Workspace})
}

func TestAnAnswerSavesTheRuleThatItShowed(t *testing.T) {
	u := newUser(t, harness.New, `ask = ["bash(pwd)"]`)
	model := harness.Model(t, scripted.Steps(scripted.Do(harness.Bash("echo one"), harness.Bash("echo two"), harness.Bash("pwd")), scripted.Say("done")))
	c := open(t, u, scripted.Messages, model, api.Open{})
	card := c.Ask(api.Request{Prompt: new("go")}, api.EventApproval)
	if a := card.Approval; a.Rule != "bash(echo *)" || !a.Grant.Exec {
		t.Errorf("got %+v with %+v", a, a.Grant)
	}
	card = c.Ask(api.Request{Answer: &api.Answer{Call: card.Call.ID, Choice: api.Always}}, api.EventApproval)
	if card.Call.ID != "c3" || card.Approval.Rule != "" {
		t.Errorf("got %+v, %+v", card.Call, card.Approval)
	}
	c.Ask(api.Request{Answer: &api.Answer{Call: card.Call.ID, Choice: api.Always}}, api.EventDone)
	want := []api.RuleStatus{{Text: "bash(pwd)", Origin: "ask"}, {Text: "bash(echo *)", Origin: "saved"}}
	if got := c.Ask(api.Request{Status: true}, api.EventStatus).Status.Rules; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	run(t, u, "ask", 0, step{harness.Bash("echo three"), "three"})
	c.Ask(api.Request{Forget: new("bash(pwd)")}, api.EventError)
	if got := c.Ask(api.Request{Forget: new("bash(echo *)")}, api.EventStatus).Status.Rules; !slices.Equal(got, want[:1]) {
		t.Errorf("got %+v", got)
	}
	run(t, u, "ask", 3, step{harness.Bash("echo three"), "!asks before"})
}
