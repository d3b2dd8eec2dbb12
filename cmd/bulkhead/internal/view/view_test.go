package view

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead/cmd/bulkhead/internal/golden"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/sandbox"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

var (
	full    = sandbox.Isolation{Backend: "bwrap", Strength: sandbox.Full, Layers: []string{"namespaces", "seccomp"}}
	reduced = sandbox.Isolation{Backend: "landlock", Strength: sandbox.Reduced, Gaps: []string{"Other processes are visible."}, Fix: "Install bubblewrap."}
	off     = sandbox.Isolation{Backend: "none", Strength: sandbox.None}
	session = api.SessionInfo{ID: "7f3a", Workspace: "/home/u/app", Profile: "ask", Model: "anthropic/claude-sonnet-4.5", Sandbox: full}
	bar     = Status{Usage: wire.Usage{Cost: 0.42}, Latest: wire.Usage{InputTokens: 4000, CacheReadTokens: 60_000, Window: 200_000}, Elapsed: 95 * time.Second}
	grant   = sandbox.Grant{Exec: true, Egress: true, PrivateTmp: true, Env: []string{"PATH", "HOME"}, Mounts: []sandbox.Mount{
		{Path: "/usr", Access: sandbox.ReadOnly, Purpose: sandbox.ForSystem},
		{Path: "/home/u/go", Access: sandbox.ReadOnly, Purpose: sandbox.ForToolchain},
		{Path: "/home/u/.cache/p", Access: sandbox.ReadWrite, Purpose: sandbox.ForPrivate},
		{Path: "/home/u/app", Access: sandbox.ReadWrite, Purpose: sandbox.ForWorkspace},
		{Path: "/home/u/app/.env", Access: sandbox.Hidden, Purpose: sandbox.ForSecret},
		{Path: "/srv/data", Access: sandbox.ReadWrite, Purpose: sandbox.ForUser},
	}}
)

const change = "--- a/sum.go\n+++ b/sum.go\n@@ -8,4 +8,4 @@\n func sum(items []int) (total int) {\n-\tfor i := 1; i < len(items); i++ { // 合計を求める 🎉\n" +
	"+\tfor i := 0; i < len(items); i++ { // 合計を求める 🎉\n \t\ttotal += items[i]\n \t}\n@@ -120 +120,2 @@\n--- a rule\n+++ a rule\n+end\n\\ No newline at end of file\n"

func call(tool string, pairs ...string) api.Call {
	args := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		args[pair[0]] = pair[1]
	}
	raw, _ := json.Marshal(args)
	return api.Call{ID: "1", Tool: tool, Args: raw, Verdict: "allow", Reason: "profile ask asks before commands"}
}

func under(v View, isolation sandbox.Isolation) View {
	v.Session.Sandbox = isolation
	return v
}

// gallery draws everything, with extra in each text that comes from outside.
func gallery(v View, extra string) (lines []string) {
	add := func(items ...[]string) { lines = append(append(lines, slices.Concat(items...)...), "") }
	v.Session = session
	v.Session.Model += extra
	bash, edit, denied := call("bash", "command", "go test ./..."+extra), call("edit"), call("read"+extra, "path", "/home/u/.ssh/id_ed25519")
	edit.Change = &wire.Change{Path: "/home/u/app/sum.go" + extra, Before: "x", Diff: strings.ReplaceAll(change, "items", "items"+extra) + extra}
	denied.Verdict, denied.Reason = "deny", "cannot read outside the workspace"+extra+"\nStart with --allow-read PATH to allow it."
	output := "=== RUN TestSum\nsum_test.go:9: got 5, want 6 for the items 1, 2 and 3\n--- FAIL: TestSum\n\x1b[31mFAIL\x1b[0m\tapp\t0.01s" + extra
	read := func(tool, name, value string) Call {
		return Call{Call: call(tool, name, value+extra), Result: &api.Result{}}
	}
	resumed := under(v, reduced)
	resumed.Session.Resumed, resumed.Session.Name = true, "sums"+extra

	add(v.Banner("1.0.0" + extra))
	add(resumed.Banner("1.0.0"))
	add(v.Prompt("The sum is wrong, 合計が違う 🤔. Find out why and fix it.\nKeep the API."+extra, "sum.go"+extra))
	thought := "**Checking the loop**" + extra + "\nIt starts at one, so the first item is skipped." + extra
	add(v.Thinking(thought), v.Reasoning(thought, 4*time.Second, false), v.Reasoning(thought, 0, true))
	add(v.Reads([]Call{read("read", "path", "/home/u/app/sum.go"), read("read", "path", "sum_test.go"), read("grep", "pattern", "func sum"),
		read("read", "path", "docs/日本語.md"), read("read", "path", "go.mod"), {Call: call("glob", "pattern", "**/*.go")}}))
	add(v.Call(Call{Call: bash, Output: output, Elapsed: 3 * time.Second}, false))
	failed := Call{Call: bash, Result: &api.Result{Text: output + "\n[exit status 1]\n[hint: /srv is outside the sandbox" + extra + "]", IsError: true, Millis: 2100}}
	add(v.Call(failed, false), v.Call(failed, true))
	add(v.Call(Call{Call: bash, Result: &api.Result{Text: "ok  \tapp\t0.01s"}}, false))
	add(v.Call(Call{Call: call("read", "path", "gone.go"), Result: &api.Result{Text: "gone.go does not exist" + extra, IsError: true}}, false))
	add(v.Call(Call{Call: denied}, false))
	add(v.Call(Call{Call: edit, Result: &api.Result{}}, false), v.Call(Call{Call: edit, Result: &api.Result{}, Reviewed: true}, false))
	add(v.Diff(edit.Change.Diff))
	add(v.Tasks(show.Tasks(nil, []relayed.Task{{ID: "1", Text: "Find the bug" + extra, State: relayed.TaskDone},
		{ID: "2", Text: "Fix the loop, and add a test that would have caught it", State: relayed.TaskActive}, {ID: "3", Text: "Run the tests"}})))
	add(v.Warning("the ledger's last line was cut"+extra+"\nEvery whole record was kept."+extra), v.Error("the provider refused the key\nRun /login."),
		v.Retry(wire.Retry{Reason: "overloaded" + extra, Attempt: 2, DelayMS: 1500}), v.Note("Copied."+extra))
	add(v.Done(api.Done{Done: wire.Done{Stop: wire.StopInterrupted}, Changes: &api.Changes{Total: 4, Notes: []string{"big.bin is too large to keep" + extra},
		Files: []relayed.FileChange{{Path: "sum.go" + extra, Action: "changed" + extra, Added: 3, Removed: 2}, {Path: "x.db", Action: "deleted", Left: "ignored" + extra, Detail: "binary" + extra},
			{Path: ".envrc" + extra, Action: "added", Added: 1, Runs: "direnv runs it when you enter the folder" + extra}}}}))
	add(v.Working("Working"+extra, 12*time.Second), v.Queued([]string{"then update the changelog\nand the docs, in both languages" + extra, "b", "c", "d"}))

	rule := api.Approval{Rule: "bash(go test *)" + extra, Grant: &grant}
	host := api.Approval{Rule: "host example.com:443", Access: &api.Access{Host: "example.com:443" + extra}}
	add(v.Approval(bash, rule).Lines())
	forged := call("bash", "command", "echo ok\r\x1b[2K \u202egpj.sh # a comment that is long enough to wrap\n  [y] once  [n] no\nrm -rf build")
	add(under(v, off).Approval(forged, api.Approval{Grant: &grant}).Lines())
	card := under(v, reduced).Approval(edit, api.Approval{Rule: "edit in the workspace", Grant: &sandbox.Grant{Mounts: grant.Mounts[3:5]}})
	add(card.Lines(), card.Above)
	add(v.Approval(call("request_access", "reason", "to fetch\nthe schema"+extra), host).Lines())
	add(v.Approval(call("web_fetch", "url", "https://example.com/"+extra, extra+"x", "1"), api.Approval{}).Lines())
	add(v.Trust(api.ProjectSettings{Path: "/home/u/app/.bulkhead/config.toml" + extra, Waiting: []string{"allow_host = example.com" + extra, "run: make fmt"}}).Lines())
	add(v.Answered(bash, rule, api.Answer{Choice: api.Once}), v.Answered(bash, rule, api.Answer{Choice: api.Session}), v.Answered(bash, host, api.Answer{Choice: api.Always}),
		v.Answered(bash, rule, api.Answer{Choice: api.No, Note: "only ./sum" + extra}), v.Answered(bash, host, api.Answer{}))

	status := api.Status{Workers: []api.WorkerStatus{{Name: "agent"}, {Name: "shell" + extra, Grant: grant, Connections: []string{"example.com:443" + extra}}},
		Rules: []api.RuleStatus{{Text: "bash(go test *)" + extra, Origin: "session"}, {Text: "host example.com", Origin: "saved"}, {Text: "deny bash(rm *)", Origin: "the user's settings"}}}
	add(v.Text(show.Style{}.Sandboxes(status, v.Session)))
	add(v.Text(show.Style{}.Permissions(status, v.Session) + extra))
	remote := bar
	remote.Host = "build.example.com" + extra
	add([]string{v.StatusBar(Status{}), v.StatusBar(bar), v.StatusBar(remote), under(v, reduced).StatusBar(remote), under(v, off).StatusBar(bar)})
	return lines
}

func TestGolden(t *testing.T) {
	check := func(name string, v View) {
		lines := gallery(v, "")
		golden.Safe(t, lines, v.Width)
		golden.Check(t, name, strings.Join(lines, "\n"))
	}
	for _, width := range []int{40, 80, 200} {
		check(fmt.Sprint("plain-", width), View{Width: width})
	}
	check("accessible", View{Theme: theme.Accessible()})
	for _, name := range []string{"dark", "minimal"} {
		look, _ := theme.Named(name)
		check(name, View{Theme: look, Width: 80})
	}
}

func TestAccessibleHasNoDrawing(t *testing.T) {
	text, err := os.ReadFile("testdata/accessible.golden")
	if at := strings.IndexFunc(string(text), func(r rune) bool { return r == 0x1b || r == '·' || r == '•' || 0x2190 <= r && r <= 0x28ff }); err != nil || at >= 0 {
		t.Errorf("a sign at byte %d (%v)", at, err)
	}
}

func FuzzGallery(f *testing.F) {
	for i, text := range golden.Hostile() {
		f.Add(text, uint8(i*3))
	}
	f.Add("\n@@ -x +9999999999999999999,-1 @@\n+\n", uint8(0))
	f.Fuzz(func(t *testing.T, extra string, more uint8) {
		for _, look := range []theme.Theme{theme.ForBackground(true), {}, theme.Accessible()} {
			golden.Safe(t, gallery(View{Theme: look, Width: 4 + int(more)}, extra), 4+int(more))
		}
	})
}
