//go:build unix

package survey

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/sandbox"
)

// machine runs script in a new folder, and returns a query about it.
func machine(t testing.TB, script string) (string, sandbox.Query) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-ec", "mkdir work home bin state; touch bin/worker\n"+script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return dir, sandbox.Query{Workspace: dir + "/work", Program: dir + "/bin/worker", CacheDir: dir + "/cache",
		Own: []string{dir + "/state"}, Environ: []string{"HOME=" + dir + "/home", "PATH=" + dir + "/home/bin"}}
}

func facts(t *testing.T, q sandbox.Query) sandbox.Facts {
	t.Helper()
	f, err := Facts(q)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestBadQueries(t *testing.T) {
	type query = *sandbox.Query
	for name, c := range map[string]struct {
		script string
		change func(q query, dir string)
		want   string
	}{
		"missing workspace":  {"", func(q query, d string) { q.Workspace = d + "/none" }, "no such file"},
		"relative workspace": {"", func(q query, _ string) { q.Workspace = "work" }, "not an absolute path"},
		"file as workspace":  {"touch file", func(q query, d string) { q.Workspace = d + "/file" }, "not a folder"},
		"missing program":    {"", func(q query, d string) { q.Program = d + "/none" }, "worker program"},
		"missing read":       {"", func(q query, d string) { q.AllowRead = []string{d + "/none"} }, "--allow-read"},
		"missing write":      {"", func(q query, d string) { q.AllowWrite = []string{d + "/none"} }, "--allow-write"},
		"everything":         {"", func(q query, _ string) { q.AllowRead = []string{"/"} }, "narrower"},
		"own":                {"", func(q query, d string) { q.AllowRead = []string{d + "/state"} }, "Bulkhead's own"},
		"own by a link":      {"mkdir state/a; ln -s state/a link", func(q query, d string) { q.AllowWrite = []string{d + "/link"} }, "Bulkhead's own"},
		"cache":              {"", func(q query, d string) { q.AllowRead = []string{d + "/cache"} }, "Bulkhead's own"},
		"planted link":       {"ln -s ../home work/out", func(q query, d string) { q.AllowWrite = []string{d + "/work/out"} }, "is a link"},
		"link to one":        {"ln -s ../home work/out; ln -s work/out mine", func(q query, d string) { q.AllowRead = []string{d + "/mine"} }, "is a link"},
		"own behind a link":  {"ln -s ../state work/s", func(q query, d string) { q.Own = []string{d + "/work/s"} }, "is a link"},
		"link loop":          {"ln -s loop loop", func(q query, d string) { q.AllowRead = []string{d + "/loop"} }, "too many levels"},
		"unmade own at top":  {"", func(q query, d string) { q.Own = []string{d + "/work/a/b"} }, "does not exist"},
		"linked .git":        {"ln -s ../home work/.git", func(query, string) {}, "gitdir: PATH"},
		"writable .git":      {"mkdir -p work/.git/hooks", func(q query, d string) { q.AllowWrite = []string{d + "/work/.git/hooks"} }, "stays read-only"},
		"session":            {"", func(q query, _ string) { q.Session = "../x" }, "session's name"},
		"variable":           {"", func(q query, _ string) { q.AllowEnv = []string{"A=secret"} }, `"A": it takes`},
	} {
		t.Run(name, func(t *testing.T) {
			dir, q := machine(t, c.script)
			c.change(&q, dir)
			if _, err := Facts(q); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

func TestSystemPathsHoldNoSecrets(t *testing.T) {
	for _, path := range []string{"/etc/shadow", "/etc/gshadow", "/etc/ssh/ssh_host_rsa_key", "/etc/ssl/private", "/etc/pki/tls/private",
		"/etc/gitconfig", "/etc/environment", "/etc/bulkhead", "/root", "/home", "/run/docker.sock", "/var"} {
		if sandbox.Within(path, systemPaths...) {
			t.Errorf("%s is shown", path)
		}
	}
}

func TestOddGitEntries(t *testing.T) {
	for script, want := range map[string][]string{
		"mkfifo work/.git":                                {"/work/.git"},
		"echo 'gitdir: .git' >work/.git":                  {"/work/.git"},
		`mkdir work/m; printf 'gitdir: m\r\n' >work/.git`: {"/work/.git", "/work/m"},
		"mkdir -p work/r/worktrees/w; echo ../.. >work/r/worktrees/w/commondir; echo 'gitdir: r/worktrees/w' >work/.git": {"/work/.git", "/work/r/worktrees/w", "/work/r"},
		"mkdir -p worktrees/w; echo ../.. >worktrees/w/commondir; echo 'gitdir: ../worktrees/w' >work/.git":              {"/work/.git"},
	} {
		dir, q := machine(t, script)
		got := facts(t, q).Git
		for i := range got {
			got[i] = strings.TrimPrefix(got[i], dir)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

// Whatever a worker leaves in a pointer file, only writable places are named.
func FuzzGitPointer(f *testing.F) {
	for _, seed := range []string{"", "gitdir: /", "gitdir: ../home\r\n", "gitdir: .", "gitdir: \x00", "\ufeffgitdir: a/../.git"} {
		f.Add(seed)
	}
	_, q := machine(f, "mkdir work/a")
	f.Fuzz(func(t *testing.T, pointer string) {
		if err := os.WriteFile(q.Workspace+"/.git", []byte(pointer), 0o644); err != nil {
			t.Fatal(err)
		}
		got := sandbox.Facts{Workspace: q.Workspace}
		if repositories(&got, q) != nil {
			return
		}
		outside := slices.ContainsFunc(got.Git, func(path string) bool { return !sandbox.Within(path, q.Workspace) })
		if outside || !slices.Contains(got.Git, q.Workspace+"/.git") {
			t.Errorf("got %q", got.Git)
		}
	})
}
