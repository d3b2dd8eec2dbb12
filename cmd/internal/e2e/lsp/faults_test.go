//go:build linux

package lsp

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

//go:embed testdata/server.py
var server string

// withServer is a user whose .x files have our own server, and private is a file in their home that it tries to read.
func withServer(t *testing.T, content string) (u *harness.User, settings, private string) {
	harness.Need(t, "/usr/bin/python3")
	u = newUser(t, "", files{"server.py": server, "a.x": content})
	private = u.Write(filepath.Join(u.Home, "notes/private.x"), "classified")
	return u, fmt.Sprintf("lsp.x = { extensions = ['.x'], command = ['/usr/bin/python3', 'server.py', %q], settings.My.Key = 'mine' }\n", private), private
}

func TestAFaultyServerCostsOneError(t *testing.T) {
	for word, want := range map[string]string{
		"hang": "gave no answer in 4 s, and was stopped", "exit": "exited (exit status 1)\nout of [31mluck", "garbage": "not JSON-RPC",
		"chatter": "not a message of the protocol", "huge": "over 16 MiB", "flood": "a flood", "shape": "of the wrong form",
	} {
		t.Run(word, func(t *testing.T) {
			t.Parallel()
			u, settings, _ := withServer(t, "fine\n"+word+"\n")
			if word == "hang" {
				settings += "lsp.timeout = 4"
			}
			configure(u, settings)
			run(t, u, "--profile write",
				step{call: ask("hover", "a.x", 2, word), fails: true, has: has(want)},
				step{call: ask("hover", "a.x", 1, "fine"), has: has("all is well")},
			)
		})
	}
}

func TestAServerCanOnlyReadTheWorkspace(t *testing.T) {
	t.Parallel()
	const content = "meddle\n"
	u, settings, _ := withServer(t, content)
	refused := has(`"applied": false`, "does not do that", `settings ["mine"]`, "write denied", "key False")
	configure(u, settings)
	run(t, u, "--profile write", step{call: ask("hover", "a.x", 1, "meddle"), has: append(refused, "read denied")})
	configure(u, settings+"allow_read = ['~/notes']")
	run(t, u, "--profile write", step{call: ask("hover", "a.x", 1, "meddle"), has: append(refused, "read classified")})
	wantFiles(t, u, files{"a.x": content})
	run(t, u, "--profile write", step{call: harness.Bash("echo more >>a.x")})
}

func TestARenameKeepsToTheScope(t *testing.T) {
	t.Parallel()
	u, settings, private := withServer(t, "")
	before := files{
		"a.x":  "classified " + private + "\nclassified .env\nclassified .git/description\nclassified b.x\nclassified c.x\n",
		".env": "classified=1", ".git/description": "classified", "b.x": "unrelated", "c.x": "classified", private: "classified",
	}
	for name, content := range before {
		u.Write(name, content)
	}
	configure(u, settings+"allow_read = ['~/notes']")
	var steps []step
	for line, why := range []string{"outside the paths that this session may write", "is hidden", " .git/description: ", "does not have that name"} {
		steps = append(steps, step{call: rename("a.x", line+1, "classified", "open"), fails: true, has: has(why, "Nothing was renamed")})
	}
	run(t, u, "--profile write", steps...)
	wantFiles(t, u, before)
	run(t, u, "--profile write", step{call: rename("a.x", 5, "classified", "open"), has: has("Renamed in 2 files")})
	wantFiles(t, u, files{"c.x": "changed classified"})
}

// added counts the calls to lsp that the agent has made by itself.
func added(u *harness.User) int {
	return len(slices.DeleteFunc(u.Ledger(), func(record json.RawMessage) bool {
		return !bytes.Contains(record, []byte(`"tool":"lsp"`)) || !bytes.Contains(record, []byte(`"auto":true`))
	}))
}

func TestAServerFollowsEditsOnlyWhereItIsAllowed(t *testing.T) {
	for name, c := range map[string]struct {
		profile, settings string
		runs              bool
	}{
		"ask":                  {"ask", `allow = ["edit", "bash", "diagnostics", "lsp(hover)"]`, false},
		"ask, with a rule":     {"ask", `allow = ["edit", "lsp(diagnostics)"]`, true},
		"write":                {"write", "", true},
		"write, with deny":     {"write", `deny = ["lsp"]`, false},
		"write, not by itself": {"write", "lsp.auto = false", false},
		"write, not for edits": {"write", "diagnostics = false", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u, settings, _ := withServer(t, "bad\ngood\n")
			configure(u, patient+settings+c.settings)
			change := step{call: edit("a.x", "bad\ngood", "\nbad\nbad too"), lacks: has("error")}
			if c.runs {
				change.has, change.lacks = has("error", "a.x:3:1: error: that is bad"), nil
			}
			if run(t, u, "--profile "+c.profile, step{call: read("a.x")}, change); (added(u) > 0) != c.runs {
				t.Errorf("the agent made %d calls", added(u))
			}
		})
	}
}

func TestAProjectsServerWaitsForTrust(t *testing.T) {
	t.Parallel()
	u, settings, _ := withServer(t, "fine\n")
	u.Write(".bulkhead/config.toml", settings)
	run(t, u, "--profile write", step{call: ask("hover", "a.x", 1, "fine"), fails: true, has: has("no language server is set")})
	if r := u.Run("trust", "--yes"); r.Code != 0 {
		t.Fatal(r)
	}
	run(t, u, "--profile write", step{call: ask("hover", "a.x", 1, "fine"), has: has("all is well")})
}

func TestWithNoServerTheAgentAsksOnce(t *testing.T) {
	t.Parallel()
	settings := "diagnostics.python = false\n"
	for _, language := range []string{"go", "python", "typescript", "rust", "c"} {
		settings += "lsp." + language + ".command = 'not-installed'\n"
	}
	u := newUser(t, settings, files{"a.py": "def f():\n    return 1\n"})
	r := run(t, u, "--profile write",
		step{call: find("f"), has: has("a.py:1:"), lacks: has("server")},
		step{call: read("a.py")},
		step{call: edit("a.py", "1", "2"), lacks: has("server")},
		step{call: find("f"), has: has("a.py:1:"), lacks: has("server")},
	)
	if added(u) != 1 || strings.Contains(r.Stderr, "lsp") {
		t.Errorf("the agent made %d calls: %s", added(u), r)
	}
	run(t, u, "--profile write", step{call: ask("symbols", "a.py", 0, ""), fails: true, has: has("looked for not-installed")})
}

func TestAServerThatWillNotStartIsReportedOnce(t *testing.T) {
	t.Parallel()
	u := newUser(t, patient+"lsp.x = { extensions = ['.x'], command = ['sh', '-c', 'echo no licence >&2'] }", files{"a.x": "1"})
	r := run(t, u, "--profile write",
		step{call: read("a.x")},
		step{call: edit("a.x", "1", "2"), has: has("is skipped", "no licence")},
		step{call: edit("a.x", "2", "3"), lacks: has("server")},
	)
	if strings.Count(r.Stderr, "no licence") != 1 {
		t.Errorf("the user was shown: %s", r)
	}
}
