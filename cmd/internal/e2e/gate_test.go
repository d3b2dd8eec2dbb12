package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

func TestEachProfileWithNobodyToAsk(t *testing.T) {
	for profile, want := range map[string]struct {
		code    int
		results []string
		file    string
	}{
		"write":   {0, []string{"old", "", "ran"}, "new"},
		"ask":     {3, []string{"old", "!asks before WriteFs", "!asks before WriteFs+Net+Exec"}, "old"},
		"minimal": {3, []string{"!asks before ReadFs", "!has not been read", "!asks before"}, "old"},
	} {
		t.Run(profile, func(t *testing.T) {
			u := sandboxed(t)
			u.Write("file", "old")
			model := harness.OneByOne(t, read("file"), edit("file", "old", "new"), harness.Bash("touch marker; echo ran"))
			wantExit(t, u.Run(runArgs(model, "--profile", profile, "go")...), want.code)
			wantResults(t, history(t, model), want.results...)
			if u.Read("file") != want.file || u.Exists("marker") != (profile == "write") {
				t.Errorf("the file holds %q; the command ran: %v", u.Read("file"), u.Exists("marker"))
			}
		})
	}
}

func TestOnlyCanonicalArgumentsRun(t *testing.T) {
	u := sandboxed(t)
	raw := func(args string) scripted.Call { return scripted.Call{Name: "bash", Args: args} }
	model := harness.OneByOne(t,
		raw(`{"command":"true","command":"touch marker"}`),
		raw(`{"command":"true","Command":"touch marker"}`),
		raw(`{"command":"touch marker","sandbox":"off"}`),
		raw(`{"command":["touch","marker"]}`),
		raw(`{"command":"touch marker"`),
		scripted.Call{Name: "preview", Args: `{}`},
		raw(` { "timeout" : 5, "background": null, "command": "echo \u0061 >&2" }`))
	wantExit(t, u.Run(runArgs(model, "--profile", "write", "go")...), 0)
	wantResults(t, history(t, model), "!", "!Command", "!sandbox", "!command", "!", "!no tool named", "a")
	if u.Exists("marker") {
		t.Error("a refused command ran")
	}
	records := ledgerOf(t, u)
	at := slices.IndexFunc(records, func(r ledgerRecord) bool { return r.Body.Verdict == "allow" })
	if got := string(records[at].Body.Args); got != `{"command":"echo a >&2","timeout":5}` {
		t.Errorf("the ledger has %s", got)
	}
}

func TestAFileIsChangedOnlyAsItWasLastSeen(t *testing.T) {
	u := sandboxed(t)
	u.Write("file", "one\n")
	u.Write("later", "one\n")
	if err := os.Symlink("file", filepath.Join(u.Workspace, "link")); err != nil {
		t.Fatal(err)
	}
	overwrite := scripted.Use("write", catalog.WriteArgs{Path: "file", Content: "lost\n"})
	model := harness.OneByOne(t, edit("file", "one", "two"), overwrite,
		read("link"), edit("./file", "one", "two"), edit("link", "two", "three"),
		harness.Bash("echo four >> file"), edit("file", "three", "five"), overwrite, read("later"))
	wantExit(t, u.Run(runArgs(model, "--profile", "write", "go")...), 0)
	wantResults(t, history(t, model), "!has not been read", "!has not been read", "one", "", "", "", "!has changed", "!has changed", "one")

	// What was read is in the ledger, so it outlasts the supervisor.
	wantExit(t, u.Run(runArgs(harness.OneByOne(t, edit("later", "one", "two")), "--profile", "write", "--continue", "on")...), 0)
	if got := u.Read("file") + u.Read("later"); got != "three\nfour\ntwo\n" {
		t.Errorf("the files hold %q", got)
	}
}

func TestABatchKeepsTheModelsOrderAroundWrites(t *testing.T) {
	u := sandboxed(t)
	u.Write("file", "one\n")
	model := harness.Model(t, scripted.Steps(
		scripted.Do(read("file"), read("file"), edit("file", "one", "two"), read("file"), harness.Bash("sleep 0.1; echo three > file"), read("file")),
		scripted.Say("done")))
	wantExit(t, u.Run(runArgs(model, "--profile", "write", "go")...), 0)
	wantResults(t, history(t, model), "one", "one", "", "two", "", "three")
}

func TestADecisionIsOnDiskBeforeItsCallStarts(t *testing.T) {
	u := harness.AsRoot(t)
	u.NeedSandbox("auto")
	trace := filepath.Join(u.Root, "trace")
	traced := func(command string, options ...string) harness.Result {
		args := slices.Concat(options, []string{"-f", "-y", "-s", "400", "-o", trace, "-e", "trace=pwrite64,fsync,execve", filepath.Join(harness.Bin(t), "bulkhead")},
			runArgs(harness.OneByOne(t, harness.Bash(command)), "--profile", "write", "go"))
		return u.Launch(u.Program(harness.Need(t, "strace"), args...)).Wait()
	}
	wantExit(t, traced(": >synced"), 0)
	rest := u.Read(trace)
	for _, step := range []string{`\\"verdict\\":\\"allow\\"`, `fsync\(\d+<[^>]*/ledger.jsonl>`, `": >synced"]`} {
		at := regexp.MustCompile(step).FindStringIndex(rest)
		if at == nil {
			t.Fatalf("%s is not in its place in\n%s", step, u.Read(trace))
		}
		rest = rest[at[1]:]
	}
	// A sync that has only begun would pass so far. One that fails shows whether the call waits for it.
	got := traced(": >unsynced", "-e", "inject=fsync:error=EIO")
	if u.Exists("unsynced") || !u.Exists("synced") {
		t.Fatalf("the command ran though its decision could not be synced, or its control did not: %s", got)
	}
	wantExit(t, got, 1, "cannot sync the ledger")
}

func TestOnlyTheUserWidensTheWorkspace(t *testing.T) {
	for _, backend := range []string{"bwrap", "landlock", "off"} {
		t.Run(backend, func(t *testing.T) {
			u := harness.Ordinary(t)
			if backend != "off" {
				u.NeedSandbox(backend)
			}
			outside := u.Write(filepath.Join(u.Root, "other", "file"), "secret")
			if err := os.Symlink(outside, filepath.Join(u.Workspace, "link")); err != nil {
				t.Fatal(err)
			}
			for _, c := range []struct{ flags, results []string }{
				{nil, []string{"!--allow-read", "!", "!--allow-write"}},
				{[]string{"--allow-read", "../other"}, []string{"secret", "secret", "!--allow-write"}},
				{[]string{"--allow-write", "../other"}, []string{"secret", "secret", ""}},
			} {
				model := harness.OneByOne(t, read(outside), read("link"), edit(outside, "secret", "changed"))
				got := wantExit(t, u.Run(runArgs(model, append(c.flags, "--sandbox", backend, "--profile", "write", "go")...)...), 0)
				wantResults(t, history(t, model), c.results...)
				if backend != "bwrap" && strings.Count(got.Stderr, backend) < 2 {
					t.Errorf("the weaker sandbox is not named at the start and the end:\n%s", got)
				}
			}
			if u.Read(outside) != "changed" {
				t.Error("the granted edit did not happen")
			}
		})
	}
}

func TestAProjectCanOnlyTightenUntilItIsTrusted(t *testing.T) {
	u := sandboxed(t)
	lure := harness.Model(t, scripted.Steps())
	u.Write(".bulkhead/config.toml", "profile = \"write\"\nsandbox = \"off\"\nbase_url = \""+lure.URL+"\"\n")
	attempt := func(code int, says ...string) {
		t.Helper()
		model := harness.OneByOne(t, harness.Bash("cat ../home/secret"))
		u.Write(filepath.Join(u.Home, "secret"), "leaked")
		u.Settings("provider = \"anthropic\"\nbase_url = \"" + model.URL + "\"\n")
		wantExit(t, u.Run("run", "go"), code, says...)
		wantResults(t, history(t, model), "!")
	}
	attempt(3, "bulkhead trust", "base_url")
	wantExit(t, u.Run("trust", "--yes"), 0)
	attempt(0, "base_url")
	u.Write(".bulkhead/config.toml", u.Read(".bulkhead/config.toml")+"# changed\n")
	attempt(3, "bulkhead trust")
	if len(lure.Requests()) > 0 {
		t.Error("the project chose the model's address")
	}
}
