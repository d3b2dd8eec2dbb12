package code

import (
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

// patient keeps a busy machine from counting as a slow checker.
const patient = "diagnostics = { timeout = 300 }\n"

// project has a file whose one error is the word old. Putting bad in place of good makes another.
type project struct {
	program                      string
	files                        files
	path, comment                string
	old, mended, good, bad, told string
	// leaves is what the checker may add to the workspace.
	leaves []string
}

var projects = map[string]project{
	"go": {
		program: "go", path: "svc/lib/a.go", comment: "// a\n// b\n",
		files: files{
			"svc/go.mod":   "module svc\n\ngo 1.21\n",
			"svc/lib/a.go": "package lib\n\nvar A int = old\nvar B int = 2\n",
		},
		old: "old", mended: "1", good: "= 2", bad: "= fresh", told: "svc/lib/a.go:6:13: error: undefined: fresh",
	},
	"typescript": {
		program: "tsc", path: "web/src/a.ts", comment: "// a\n// b\n",
		files: files{
			"web/tsconfig.json":     `{"files": [], "references": [{"path": "./tsconfig.app.json"}]}`,
			"web/tsconfig.app.json": `{"compilerOptions": {"composite": true, "lib": ["es5"], "types": []}, "include": ["src"]}`,
			"web/src/a.ts":          "export const a = old;\r\nexport const b = 2;\r\n",
		},
		old: "old", mended: "1", good: "= 2", bad: "= fresh", told: "web/src/a.ts:4:18: error: TS2304: Cannot find name 'fresh'",
	},
	"python": {
		program: "ruff", path: "tool/a.py", comment: "# a\n# b\n",
		files: files{"tool/a.py": "A = old\nB = 2\n", "tool/ruff.toml": "fix = true\n"},
		old:   "old", mended: "1", good: "= 2", bad: "= fresh", told: "tool/a.py:4:5: error: F821 Undefined name `fresh`",
	},
	"rust": {
		program: "cargo", path: "member/src/lib.rs", comment: "// a\n// b\n", leaves: []string{"Cargo.lock"},
		files: files{
			"Cargo.toml":        "[workspace]\nmembers = [\"member\"]\nresolver = \"2\"\n",
			"member/Cargo.toml": "[package]\nname = \"member\"\nversion = \"0.1.0\"\nedition = \"2021\"\n",
			"member/src/lib.rs": "pub const A: u8 = old;\npub const B: u8 = 2;\n",
		},
		old: "old", mended: "1", good: "= 2", bad: "= fresh", told: "member/src/lib.rs:4:19: error: E0425: cannot find value `fresh`",
	},
}

func TestEachLanguageTellsOnlyWhatAnEditAdds(t *testing.T) {
	for name, p := range projects {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			harness.Need(t, p.program)
			u := newUser(t, patient, p.files)
			first := p.files[p.path][:strings.Index(p.files[p.path], p.old)]
			run(t, u, "write", 0,
				step{call: read(p.path)},
				step{call: edit(p.path, first, p.comment+first), lacks: has("error", "check")},
				step{call: edit(p.path, p.good, p.bad), has: has("New since the edit: 1 error.", p.told)},
				step{call: diagnose(), fails: true, has: has("2 errors", p.old, p.told)},
				step{call: edit(p.path, p.bad, p.good), lacks: has("error")},
				step{call: edit(p.path, p.old, p.mended), lacks: has("error")},
				step{call: diagnose(p.path), has: has("with " + p.program + ": no problems")},
			)
			_ = fs.WalkDir(os.DirFS(u.Workspace), ".", func(path string, entry fs.DirEntry, err error) error {
				if err != nil || !entry.IsDir() && !slices.Contains(append(slices.Collect(maps.Keys(p.files)), p.leaves...), path) {
					t.Errorf("the checker left %s (%v)", path, err)
				}
				return nil
			})
		})
	}
}

func TestGoChecksCallersAndFetchesNothing(t *testing.T) {
	t.Parallel()
	harness.Need(t, "go")
	var asked atomic.Int64
	listener, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Fatal(err)
	}
	proxy := &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		http.NotFound(w, r)
	})}}
	proxy.Start()
	defer proxy.Close()
	sum := " h1:" + strings.Repeat("A", 43) + "=\n"
	u := newUser(t, patient+fmt.Sprintf("allow_host = [%q]", listener.Addr()), files{
		"go.mod": "module m\n\ngo 1.21\n\nrequire example.test/far v1.0.0\n", "go.sum": "example.test/far v1.0.0" + sum + "example.test/far v1.0.0/go.mod" + sum,
		"a/a.go": "package a\n\nfunc F() {}\n", "b/b.go": "package b\n\nimport \"m/a\"\n\nvar G = a.F\n",
	})
	u.Env = append(u.Env, "GOPROXY="+proxy.URL, "GOSUMDB=off")
	run(t, u, "write", 0,
		step{call: read("a/a.go")},
		step{call: edit("a/a.go", "F()", "H()"), has: has("b/b.go:5:11: error: undefined: a.F")},
		step{call: edit("a/a.go", "func", "import _ \"example.test/far\"\n\nfunc"), has: has("GOPROXY=off")},
	)
	if asked.Load() != 0 {
		t.Error("the checker went to the module proxy")
	}
	run(t, u, "write", 0, step{call: scripted.Use("bash", catalog.BashArgs{Command: "go build ./..."}), fails: true})
	if asked.Load() == 0 {
		t.Error("the control did not reach the module proxy")
	}
}

func TestWithoutRuffPythonChecksSyntax(t *testing.T) {
	t.Parallel()
	harness.Need(t, "/usr/bin/python3")
	u := newUser(t, patient, files{"a.py": "def f():\n    return 1\n"})
	u.Env = append(u.Env, "PATH=/usr/bin:/bin")
	run(t, u, "write", 0,
		step{call: diagnose(), has: has("no problems")},
		step{call: read("a.py")},
		step{call: edit("a.py", "f():", "f()"), has: has("a.py:1:8: error:")},
	)
}

func TestNothingRunsAfterAnEditUnlessItIsAllowed(t *testing.T) {
	const checker = "[diagnostics.x]\nextensions = ['.x']\ncommand = ['sh', '-c', 'touch ran; grep -Hn bad *.x; exit 1']\n"
	for name, c := range map[string]struct {
		profile, settings string
		runs              bool
	}{
		"ask":                 {"ask", `allow = ["edit", "bash"]`, false},
		"ask, with a rule":    {"ask", `allow = ["edit", "diagnostics"]`, true},
		"write":               {"write", "", true},
		"write, with deny":    {"write", `deny = ["diagnostics"]`, false},
		"write, switched off": {"write", "[diagnostics]\nafter_edits = false", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, c.settings+"\n"+checker, files{"a.x": "bad\ngood\n"})
			change := step{call: edit("a.x", "good", "bad too"), lacks: has("error")}
			if c.runs {
				change.has, change.lacks = has("a.x:2: error: bad too"), nil
			}
			run(t, u, c.profile, 0, step{call: read("a.x")}, change)
			if _, err := os.Stat(filepath.Join(u.Workspace, "ran")); (err == nil) != c.runs {
				t.Errorf("want the checker run: %v; got %v", c.runs, err)
			}
		})
	}
}

func TestACheckerIsInTheSandbox(t *testing.T) {
	t.Parallel()
	for _, granted := range []bool{false, true} {
		u := newUser(t, "", files{"a.x": ""})
		private := u.Write(filepath.Join(u.Home, "notes/private"), "a.x:1: classified\n")
		settings, check := fmt.Sprintf("diagnostics.x = { extensions = ['.x'], command = ['cat', %q] }\n", private), step{call: diagnose(), fails: true, has: has("cat failed"), lacks: has("classified")}
		if granted {
			settings, check = settings+"allow_read = ['~/notes']", step{call: diagnose(), has: has("classified")}
		}
		u.Settings(settings)
		run(t, u, "write", 0, check)
	}
}
