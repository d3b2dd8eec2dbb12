//go:build unix

package denial

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/workers/sdk/wire"
)

// world is a tree as a sandbox would show it: ROOT only leads to the workspace.
func world(t testing.TB) (root string, scope wire.Scope) {
	root, _ = filepath.EvalSymlinks(t.TempDir())
	for _, dir := range []string{"/work/.git/hooks", "/work/api", "/lib", "/home"} {
		if err := os.MkdirAll(root+dir, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", root+"/home")
	return root, wire.Scope{Workspace: root + "/work", Read: []string{root + "/work", root + "/lib", root + "/home"}, Write: []string{root + "/work", root + "/home"},
		Protected: []string{root + "/work/.git/hooks"}, Hidden: []string{root + "/work/api/.env"}}
}

func TestExplain(t *testing.T) {
	root, scope := world(t)
	for _, c := range []struct{ command, output, want string }{
		{"", "cat: ROOT/other/a b.txt: No such file or directory", "--allow-read 'ROOT/other/a b.txt' "},
		{"", "cat: ../other/x: No such file or directory", "--allow-read ROOT/other/x "},
		{"", "FileNotFoundError: [Errno 2] No such file or directory: 'ROOT/data.csv'", "--allow-read ROOT/data.csv "},
		{"", "Error: ENOENT: no such file or directory, open 'ROOT/x.json'", "--allow-read ROOT/x.json "},
		{"", "open ROOT/x.go: no such file or directory", "--allow-read ROOT/x.go "},
		{"", "java.io.FileNotFoundException: ROOT/x (No such file or directory)", "--allow-read ROOT/x "},
		{"echo >ROOT/out/x", "bash: line 1: ROOT/out/x: No such file or directory", "--allow-write ROOT/out "},
		{"", "touch: cannot touch ‘ROOT/lib/x’: Read-only file system", "--allow-write ROOT/lib "},
		{"cat ~/.config/x", "cat: ROOT/home/.config/x: No such file or directory", "--allow-read ~/.config/x "},
		{"cat ~/.ssh/id", "cat: ROOT/home/.ssh/id: No such file or directory", "--allow-ssh-agent"},
		{"", "bash: .git/hooks/pre-commit: Read-only file system", "No flag"},
		{"", "fatal: cannot copy 'ROOT/lib/x' to 'ROOT/work/.git/hooks/x': Read-only file system", "No flag"},
		{"cd api; cat .env", "cat: .env: Permission denied", "--allow-env api/.env "},
		{"", "curl: (6) Could not resolve host: example.invalid", "proxy"},
		{"", "bash: fork: retry: Resource temporarily unavailable", "max_processes"},
		{"", "MemoryError", "max_memory_mib"},
		{"", "bash: line 1: sudo: command not found", "privileges"},
		{"", "Cannot connect to the Docker daemon at unix:///var/run/docker.sock. Is the docker daemon running?", "--allow-port"},

		{"", "cat: missing.txt: No such file or directory", ""},
		{"", "cat: ROOT/work/missing.txt: No such file or directory", ""},
		{"", "ROOT/lib: line 1: ROOT/lib/missing: No such file or directory", ""},
		{"", "open ROOT/home/.cache/x: no such file or directory", ""},
		{"", "ls: cannot access '/no-such-place': No such file or directory", ""},
		{"", "GET /api/users: not found", ""},
		{"", "bash: ./run.sh: Permission denied", ""},
		{"", "git@example.invalid: Permission denied (publickey).", ""},
		{"", "cat: .env.example: Permission denied", ""},
		{"", "main.c:1:10: fatal error: sys/x.h: No such file or directory", ""},
		{"", "--- FAIL: TestGit (.git/HEAD)\nconnection refused", ""},
	} {
		expand := strings.NewReplacer("ROOT", root).Replace
		outcome := Outcome{Command: expand(c.command), Output: []byte(expand(c.output) + "\r\n"), Failed: true}
		var got string
		for _, d := range Explain(wire.Walls{Sandboxed: true}, scope, outcome) {
			if !d.Unlikely {
				got += d.Text
			}
		}
		if !strings.Contains(got, expand(c.want)) || (got == "") != (c.want == "") {
			t.Errorf("%q: got %q, want %q", c.output, got, c.want)
		}
		if Explain(wire.Walls{}, scope, outcome) != nil {
			t.Errorf("%q: a hint with no sandbox", c.output)
		}
		if outcome.Failed = false; Explain(wire.Walls{Sandboxed: true}, scope, outcome) != nil && !strings.Contains(c.want, "--allow-env") {
			t.Errorf("%q: a hint for a command that succeeded", c.output)
		}
	}
}

func FuzzExplain(f *testing.F) {
	_, scope := world(f)
	f.Add("cat: '/home/\x1b[2J': No such file or directory\n.env: Permission denied")
	f.Fuzz(func(t *testing.T, output string) {
		for _, d := range Explain(wire.Walls{Sandboxed: true}, scope, Outcome{Command: output, Output: []byte(output), Failed: true}) {
			if strings.ContainsAny(d.Text, "\x1b\r\n") {
				t.Errorf("%q is not one line of text", d.Text)
			}
		}
	})
}

func TestSeatbeltsOneErrorIsExplainedByThePath(t *testing.T) {
	root, scope := world(t)
	defer func(was bool) { seatbelt = was }(seatbelt)
	for output, want := range map[string]string{
		"cat: api/.env: Operation not permitted":                          "--allow-env api/.env ",
		"bash: .git/hooks/pre-commit: Operation not permitted":            "No flag",
		"touch: ROOT/lib/x: Operation not permitted":                      "--allow-write ROOT/lib ",
		"Error: EPERM: operation not permitted, open 'ROOT/other/x.json'": "--allow-read ROOT/other/x.json ",
	} {
		expand := strings.NewReplacer("ROOT", root).Replace
		for _, seatbelt = range []bool{false, true} {
			var got string
			for _, d := range Explain(wire.Walls{Sandboxed: true}, scope, Outcome{Output: []byte(expand(output)), Failed: true}) {
				got += d.Text
			}
			if strings.Contains(got, expand(want)) != seatbelt {
				t.Errorf("%q, on macOS %v: got %q", output, seatbelt, got)
			}
		}
	}
}

func TestNoFlagIsOfferedForAnImagesOwnFolders(t *testing.T) {
	_, inImage := world(t)
	onHost := inImage
	onHost.Read = append([]string{"/usr"}, inImage.Read...)
	defer func(was bool) { seatbelt = was }(seatbelt)
	seatbelt = false
	outcome := Outcome{Output: []byte("touch: cannot touch '/usr/x': Read-only file system"), Failed: true}
	if got := Explain(wire.Walls{Sandboxed: true}, inImage, outcome); len(got) != 1 || got[0].Askable || !strings.Contains(got[0].Text, "part of the image") {
		t.Errorf("in an image: got %v", got)
	}
	if got := Explain(wire.Walls{Sandboxed: true}, onHost, outcome); len(got) != 1 || !strings.Contains(got[0].Text, "--allow-write") {
		t.Errorf("with the host's system: got %v", got)
	}
}
