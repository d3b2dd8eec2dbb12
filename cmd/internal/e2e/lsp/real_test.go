//go:build linux

package lsp

import (
	"strings"
	"testing"

	"bulkhead/airgap/sshtest"
	"bulkhead/cmd/internal/harness"
)

const odd = "app/odd näme #1;100%+.go"

// The module imports next to nothing, so that gopls has little to load.
var module = files{
	"go.mod":     "module m\n\ngo 1.21\n",
	"lib/lib.go": "package lib\n\nimport \"unicode/utf16\"\n\n// Sum adds two numbers.\nfunc Sum(a, b int) int { return a + b }\n\ntype Box struct{ Size int }\n\nvar _ = utf16.IsSurrogate\n",
	"lib/bom.go": "\ufeffpackage lib; var First = Sum(0, 1)\r\n",
	odd:          "package app\r\n\r\nimport \"m/lib\"\r\n\r\nvar A, B = \"😀😀😀😀😀\", lib.Sum(1, 2)\r\n",
}

func TestGopls(t *testing.T) {
	t.Parallel()
	harness.Need(t, "gopls")
	u := newUser(t, patient+"diagnostics.timeout = 300\n", module)
	r := run(t, u, "--profile write",
		step{call: ask("definition", odd, 5, "lib.Sum"), has: has("<untrusted-", "lib/lib.go:6: func Sum(a, b int)")},
		step{call: ask("references", "lib/lib.go", 6, "Sum"), has: has(odd+":5: var A, B", "lib/bom.go:1: package lib;", "lib/lib.go:6:")},
		step{call: ask("hover", "lib/bom.go", 1, "Sum"), has: has("func Sum(a", "adds two numbers")},
		step{call: ask("hover", "lib/lib.go", 10, "IsSurrogate"), has: has("func utf16.IsSurrogate")},
		step{call: ask("hover", "lib/lib.go", 7, "Sum"), fails: true, has: has("Lines that have it: 5, 6.")},
		step{call: ask("symbols", "lib/lib.go", 0, ""), has: has("6: function Sum func(", "8: struct Box", "\n  8: field Size int")},
		step{call: ask("workspace_symbols", "", 0, "siz"), has: has("lib/lib.go:8: field Box.Size:")},
		step{call: ask("diagnostics", odd, 0, ""), has: has("gopls finds no problems")},

		// find_definition gains what only a server knows.
		step{call: find("Sum"), has: has("lib/lib.go:6:"), lacks: has("language server")},
		step{call: find("utf16.IsSurrogate"), has: has("A language server", "utf16/utf16.go:")},

		// A command's changes reach it: to a file that is open, and to one that is new and ignored.
		step{call: harness.Bash(`echo gen.go >.gitignore; printf 'package lib\n\nvar G = Sum(3, 4)\n' >lib/gen.go; sed -i '1a // moved' lib/lib.go`)},
		step{call: ask("references", odd, 5, "Sum"), has: has("lib/gen.go:3:", "lib/lib.go:7: func Sum")},
		step{call: harness.Bash(`rm lib/gen.go; sed -i 2d lib/lib.go`)},
		step{call: ask("references", odd, 5, "Sum"), has: has("lib/lib.go:6: func Sum"), lacks: has("gen.go")},

		// What the checker finds too is told once. What only the server finds is added.
		step{call: read("lib/lib.go")},
		step{call: edit("lib/lib.go", "a + b", "a + fresh"), has: has("undefined: fresh"), lacks: has("language server")},
		step{call: ask("diagnostics", "lib/lib.go", 0, ""), fails: true, has: has("lib/lib.go:6:37: error: undefined: fresh")},
		step{call: edit("lib/lib.go", "return a + fresh", "a = a; return a + b"), has: has("by gopls", "lib/lib.go:6:26: warning: self-assignment")},
		step{call: edit("lib/lib.go", "a = a; ", ""), lacks: has("New since")},

		step{call: rename(odd, 5, "Sum", "Box"), fails: true, has: has("conflicts", "Nothing was renamed")},
		step{call: rename(odd, 5, "Sum", "Total"), has: has("Renamed in 3 files", "+func Total(a, b int)"), lacks: has("New since")},
		step{call: ask("definition", odd, 5, "Total"), has: has("lib/lib.go:6: func Total")},
	)
	if shown := r.Stderr; strings.Count(shown, "│ lib/lib.go:6:37: error") != 1 || !strings.Contains(shown, "self-assignment") || !strings.Contains(shown, "Sum to Total in") {
		t.Errorf("the user was shown: %s", r)
	}
	wantFiles(t, u, replaced(module, "Sum", "Total"))
	if r := u.Run("undo"); r.Code != 0 {
		t.Error(r)
	}
	wantFiles(t, u, module)
}

func TestRulesBindWhatGoplsFinds(t *testing.T) {
	harness.Need(t, "gopls")
	project := files{
		"go.mod":   "module m\n\ngo 1.21\n",
		"a.go":     "package m\n\nvar Open = Key + Shared\n\nvar Shared = 1\n",
		"vault.go": "package m\n\n// Key is classified.\nconst Key = 31337\n\nvar classified = Shared\n",
	}
	barred := []step{
		{call: ask("references", "a.go", 5, "Shared"), has: has("a.go:3:", "1 not shown"), lacks: has("classified", "vault")},
		{call: ask("hover", "a.go", 3, "Key"), fails: true, has: has("may not be read"), lacks: has("31337")},
		{call: ask("workspace_symbols", "", 0, "classif"), lacks: has("classified")},
		{call: find("classified"), lacks: has("vault.go:")},
		{call: ask("symbols", "vault.go", 0, ""), fails: true, lacks: has("classified")},
		{call: rename("vault.go", 1, "Key", "K"), fails: true, lacks: has("Lines that")},
		{call: rename("a.go", 5, "Shared", "Common"), fails: true, has: has("cannot read vault.go", "Nothing was renamed"), lacks: has("classified")},
	}
	frozen := []step{{call: rename("a.go", 5, "Shared", "Common"), fails: true, has: has("cannot write vault.go: a read or edit rule", "Nothing was renamed")}}
	for name, c := range map[string]struct {
		settings string
		steps    []step
		want     files
	}{
		"deny read": {`deny = ["read(vault.go)"]`, barred, project},
		"deny edit": {`deny = ["edit(vault.go)"]`, frozen, project},
		"ask edit":  {`ask = ["edit(vault.go)"]`, frozen, project},
		"deny lsp":  {`deny = ["lsp"]`, []step{{call: frozen[0].call, fails: true, has: has("the rule lsp denies it")}}, project},
		"hidden": {`hide = ["vault.go"]`, []step{
			{call: ask("hover", "a.go", 3, "Key"), lacks: has("31337")},
			{call: ask("workspace_symbols", "", 0, "classif"), lacks: has("classified")},
			{call: ask("symbols", "vault.go", 0, ""), fails: true, has: has("the path is hidden")},
		}, project},
		"control": {"", []step{
			{call: barred[0].call, has: has("var classified")},
			{call: barred[1].call, has: has("Key is classified")},
			{call: barred[2].call, has: has("var classified")},
			{call: frozen[0].call, has: has("Renamed in 2 files")},
		}, replaced(project, "Shared", "Common")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, patient+"diagnostics = false\n"+c.settings, project)
			run(t, u, "--profile write", c.steps...)
			wantFiles(t, u, c.want)
		})
	}
}

var script = files{
	"setup.cfg":   "",
	"shapes.py":   "def area(w, h):\r\n    \"\"\"Multiplies the sides.\"\"\"\r\n    return w * h\n\r\nOLD = missing\r\n",
	"use it;#.py": "\ufefffrom shapes import area\n\nx = '😀😀😀😀😀😀', area(1, 2)",
}

func TestPylsp(t *testing.T) {
	t.Parallel()
	harness.Need(t, "/usr/bin/pylsp")
	const user = "use it;#.py"
	// With no checker allowed, the server alone follows the edits.
	u := newUser(t, patient+`allow = ["lsp", "lsp_rename", "edit"]`, script)
	u.Env = append(u.Env, "PATH=/usr/bin:/bin")
	run(t, u, "--profile ask",
		step{call: read("shapes.py")},
		step{call: edit("shapes.py", "w * h", "w * fresh"), has: has("by pylsp", "shapes.py:3:16: error: undefined name 'fresh'"), lacks: has("missing'")},
		step{call: ask("diagnostics", "shapes.py", 0, ""), fails: true, has: has("pylsp finds 2 errors")},
		step{call: edit("shapes.py", "w * fresh", "w * h"), lacks: has("error")},
		step{call: ask("definition", user, 3, "area"), has: has("shapes.py:1: def area(w, h):")},
		step{call: ask("references", "shapes.py", 1, "area"), has: has(user+":1: from", user+":3: x =")},
		step{call: ask("hover", user, 3, "area"), has: has("Multiplies the sides")},
		step{call: ask("symbols", "shapes.py", 0, ""), has: has("1: function area", "5: variable OLD")},
		step{call: ask("workspace_symbols", "", 0, "area"), fails: true, has: has("use find_definition")},
		step{call: find("area"), has: has("shapes.py:1:"), lacks: has("language server")},
		step{call: rename("shapes.py", 1, "area", "surface"), has: has("Renamed in 2 files (+3 -3 lines)"), lacks: has("error")},
	)
	wantFiles(t, u, replaced(script, "area", "surface"))
}

func TestAServerRunsOnTheAirgappedHost(t *testing.T) {
	t.Parallel()
	harness.Need(t, "/usr/bin/pylsp")
	host, u := sshtest.Start(t, sshtest.Options{}), newUser(t, patient+"lsp.auto = false", nil)
	host.Run(t, "git init -q /srv/app")
	host.Write(t, "/srv/app/a.py", "def old():\n    pass\n")
	host.Write(t, "/srv/app/b.py", "from a import old\nold()\n")
	run(t, u, "--profile write --remote "+host.Alias+":/srv/app --ssh-config "+host.Config,
		step{call: ask("definition", "b.py", 2, "old"), has: has("a.py:1: def old():")},
		step{call: rename("b.py", 2, "old", "fresh"), has: has("Renamed in 2 files")},
	)
	if got := host.Run(t, "cat /srv/app/a.py /srv/app/b.py"); strings.Count(got, "fresh") != 3 {
		t.Errorf("the host has %q", got)
	}
}
