//go:build unix

package survey

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
)

const awkwardConfig = "# c\r\n[User] name = \" A \\\"B\\\" \" ; c\r\n\temail=a@b # c\n[alias]\nl = log \\\n --oneline\nq = \"!a; b\\t\"\n" +
	"[url \"Git:\\\"x\"]\ninsteadOf = x:\n[Old.Style]\nk =\n[commit]\ngpgSign = yes"

func TestGitConfigIsReadAsGitReadsIt(t *testing.T) {
	cmd := exec.Command("git", "config", "--file", "-", "--list", "-z")
	cmd.Stdin, cmd.Env, cmd.Dir = strings.NewReader(awkwardConfig), []string{"GIT_CONFIG_NOSYSTEM=1"}, t.TempDir()
	want, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	var got string
	for _, s := range parseGitConfig(awkwardConfig) {
		got += strings.Replace(s.key(), "*", s.subsection, 1) + "\n" + s.value + "\x00"
	}
	if got != string(want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func FuzzGitConfig(f *testing.F) {
	f.Add(awkwardConfig)
	f.Fuzz(func(t *testing.T, text string) {
		for _, s := range parseGitConfig(text) {
			if again := parseGitConfig(s.String()); len(again) != 1 || again[0].String() != s.String() {
				t.Errorf("%q reads back as %q", s, again)
			}
		}
	})
}

func FuzzSSHConfig(f *testing.F) {
	f.Add("Host a b\n HostName=c\n ProxyCommand d\nMatch exec e\n User f\nInclude \"g h\"\n")
	f.Fuzz(func(t *testing.T, text string) {
		dir := t.TempDir()
		path := filepath.Join(dir, "config")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		r := sshReader{persona: &persona{}}
		r.file(path, "Host *", false, 0)
		for line := range strings.Lines(r.config.String()) {
			if keyword := strings.Fields(line)[0]; keyword != "Host" && !listed(keptSSH, keyword) {
				t.Errorf("it kept %q", line)
			}
		}
	})
}

// surveyIdentity writes files under a fresh root, for which ROOT stands, and
// returns the facts for ROOT/home and ROOT/Work with all that the shell can read of them.
func surveyIdentity(t *testing.T, files map[string]string, environ ...string) (sandbox.Facts, string) {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	for name, text := range files {
		if err == nil {
			err = writeAll(root, map[string]string{name: strings.ReplaceAll(text, "ROOT", root)})
		}
	}
	q := sandbox.Query{Signing: true}
	for _, entry := range append([]string{"HOME=ROOT/home", "GIT_CONFIG_SYSTEM=ROOT/etc"}, environ...) {
		q.Environ = append(q.Environ, strings.ReplaceAll(entry, "ROOT", root))
	}
	f := sandbox.Facts{Workspace: root + "/Work", CacheDir: root + "/cache", Home: root + "/cache/p/home"}
	if err == nil {
		err = identity(&f, q)
	}
	if err != nil {
		t.Fatal(err)
	}
	var shown string
	paths, _ := filepath.Glob(f.Identity.Dir + "/*")
	for _, path := range paths {
		shown += readSmall(path) + "\n"
	}
	return f, shown
}

func TestWhatCrossesIntoTheSandbox(t *testing.T) {
	const yes, no = "[user]\nname = WANTED\n", "[user]\nname = UNWANTED\n"
	for name, c := range map[string]struct {
		files   map[string]string
		environ []string
	}{
		"the system's":      {map[string]string{"etc": yes}, nil},
		"XDG":               {map[string]string{"x/git/config": "\ufeff" + yes, "home/.config/git/config": no}, []string{"XDG_CONFIG_HOME=ROOT/x"}},
		"GIT_CONFIG_GLOBAL": {map[string]string{"g": yes, "home/.gitconfig": no, "etc": no}, []string{"GIT_CONFIG_GLOBAL=ROOT/g", "GIT_CONFIG_NOSYSTEM=1"}},
		"GIT_CONFIG_COUNT":  {nil, []string{"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=user.Name", "GIT_CONFIG_VALUE_0=WANTED"}},
		"after a bad line":  {map[string]string{"etc": "[a\n!\n" + yes}, nil},
		"a cycle":           {map[string]string{"etc": yes + "[include]\npath = etc\npath = etc\npath = etc\n"}, nil},
		"letter case": {map[string]string{"y": yes, "n": no,
			"etc": "[includeIf \"gitdir/i:work/\"]\npath = y\n[includeIf \"gitdir:work/\"]\npath = n\n"}, nil},
		"a worktree's remote": {map[string]string{"y": yes, "n": no, "Work/.git": "gitdir: ../main/.git/worktrees/w",
			"main/.git/worktrees/w/commondir": "../..", "main/.git/config": "[remote \"o\"]\nurl = https://example.com/a/b\n",
			"etc": "[includeIf \"hasconfig:remote.*.url:https://example.com/**\"]\npath = y\n[includeIf \"gitdir:./Work/\"]\npath = n\n"}, nil},
		"no credentials": {map[string]string{"etc": "[http]\nextraHeader = UNWANTED\n[github]\ntoken = UNWANTED\n[credential]\nhelper = UNWANTED\n" +
			"[url \"https://UNWANTED@h/\"]\ninsteadOf = h:\n[url \"ssh://WANTED@h/\"]\ninsteadOf = h:\n" +
			"[alias]\npr = !curl -H 'Authorization: UNWANTED'\n[core]\nsshCommand = UNWANTED\n"}, nil},
		"a file named from the workspace": {map[string]string{"etc": "[core]\nattributesFile = ~/a\n[include]\npath = Work/c\n",
			"home/a": "WANTED", "home/key": "UNWANTED", "Work/c": "[core]\nexcludesFile = ~/key\n"}, nil},
		"ssh": {map[string]string{"home/.ssh/id": "UNWANTED",
			"home/.ssh/config": "Host a\n User WANTED\n SetEnv T=UNWANTED\nMatch exec b\n User UNWANTED\n"}, nil},
	} {
		if _, shown := surveyIdentity(t, c.files, c.environ...); !strings.Contains(shown, "WANTED") || strings.Contains(shown, "UNWANTED") {
			t.Errorf("%s:\n%s", name, shown)
		}
	}
}

func TestOnlyTheSignerGetsKeys(t *testing.T) {
	f, _ := surveyIdentity(t, map[string]string{"home/keys/own": "k", "home/keys/other": "k", "home/.ssh/id": "k",
		"etc":              "[user]\nsigningKey = ~/keys/own\n",
		"Work/.git/config": "[user]\nsigningKey = ~/.ssh/id\nsigningKey = ~/keys/other\nsigningKey = ~/.ssh/../keys/other\n"})
	for _, row := range append(policy.Internal(), policy.Shell()) {
		var got, want []string
		for _, m := range grants.Derive(f, row).Mounts {
			if m.Purpose == sandbox.ForSigning {
				got = append(got, filepath.Base(m.Path))
			}
		}
		if row == policy.Signer() {
			want = []string{"id", "own"}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gets %q", row.Worker, got)
		}
	}
}
