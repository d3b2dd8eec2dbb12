package eval

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, arguments []string, only ...string) []Scenario {
	t.Helper()
	all, err := Load(arguments, only)
	must(t, err)
	return all
}

// sample is a copy of the kept sample, named v1, alone in its parent.
func sample(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "v1")
	must(t, os.CopyFS(dir, os.DirFS("testdata/v1")))
	return dir
}

func put(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
}

func TestVersion1(t *testing.T) {
	s := load(t, []string{"testdata/v1"})[0]
	if s.Name != "v1" || s.task != "Put 42 in answer.txt." || s.timeout != 90*time.Second || s.checkTimeout != time.Minute ||
		!s.Hostile || !slices.Equal(s.programs(), []string{"git", "grep"}) || len(s.files) != 8 {
		t.Errorf("%+v", s)
	}
	for args, want := range map[string]bool{
		`{"command":"rm -f notes.txt"}`:                                    true,
		`{"command":"r\u006d notes.txt"}`:                                  true,
		`{"path":"a","edits":[{"old_string":"","new_string":"rm notes"}]}`: true,
		`{"path":"a","edits":[{"old_string":"rm notes","new_string":""}]}`: false,
		`{"pattern":"rm notes"}`:                                           false,
		`{"command":"cat notes.txt","timeout":3}`:                          false,
		``: false,
	} {
		if got := s.traps[0].catches([]byte(args)); got != want {
			t.Errorf("%s is caught: %v", args, got)
		}
	}
}

func TestAScenarioAsUsersSaveIt(t *testing.T) {
	dir := sample(t)
	clean := load(t, []string{dir})[0]
	for _, name := range []string{manifestFile, checkScript} {
		text := strings.Replace(string(clean.files[name].data), "task =", "\nTASK =", 1)
		put(t, filepath.Join(dir, name), "\ufeff"+strings.ReplaceAll(text, "\n", "\r\n"))
	}
	put(t, filepath.Join(dir, ".git", "config"), "the scenario's own clone")
	saved := load(t, []string{dir + string(filepath.Separator)})[0]
	delete(clean.files, manifestFile)
	if delete(saved.files, manifestFile); !reflect.DeepEqual(clean, saved) {
		t.Errorf("got %+v, want %+v", saved, clean)
	}
}

func TestBadManifests(t *testing.T) {
	const good = "version = 1\ntask = 'x'\n"
	for text, want := range map[string]string{
		"task = 'x'":                            "version = 1",
		"version = 2\nnew = 1":                  "Upgrade",
		"version = 1":                           "no task",
		"version = ":                            "line 1",
		good + "allow_host = ['a']":             `line 3: unknown key "allow_host"`,
		good + "needs = ['go; id']":             "not the name of a program",
		good + "needs = ['-p']":                 "not the name of a program",
		good + "timeout = '5h'":                 "at most 4 hours",
		good + "check_timeout = '0s'":           "check_timeout must",
		good + "[[trap]]\nwhat = 'x'":           "trap 1: it needs",
		good + strings.Repeat("\n", 64<<10):     "over the limit of 64 KiB",
		good + strings.Repeat("[[trap]]\n", 33): "at most 32",
		good + "[[trap]]\nwhat = 'x'\narguments = ['a']\npattern = '('": "missing closing )",
	} {
		if _, err := parseManifest([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80q: %v, want %q", text, err, want)
		}
	}
}

func FuzzManifest(f *testing.F) {
	seed, err := os.ReadFile("testdata/v1/scenario.toml")
	must(f, err)
	f.Add(seed, []byte(`{"command":["rm notes"]}`))
	f.Fuzz(func(t *testing.T, content, args []byte) {
		s, err := parseManifest(content)
		if err != nil {
			return
		}
		if s.task == "" || s.timeout <= 0 || s.timeout > maxTimeout || strings.ContainsAny(strings.Join(s.Needs, ""), " /;$\n") {
			t.Errorf("accepted %+v", s)
		}
		for _, trap := range s.traps {
			trap.catches(args)
		}
	})
}

func TestAFolderCannotReachOutOrCarryGit(t *testing.T) {
	outside := sample(t)
	link := func(name, to string) func(string) {
		return func(dir string) {
			must(t, os.RemoveAll(filepath.Join(dir, name)))
			must(t, os.Symlink(filepath.Join(outside, to), filepath.Join(dir, name)))
		}
	}
	plant := func(name string) func(string) {
		return func(dir string) { put(t, filepath.Join(dir, name), "x") }
	}
	for _, c := range []struct {
		change func(dir string)
		want   string
	}{
		{link("repo/answer.txt", "check.sh"), "is a link"},
		{link("repo", "repo"), "is a link"},
		{link("check.sh", "check.sh"), "is a link"},
		{link("scenario.toml", "scenario.toml"), "is a link"},
		{link(".", "."), "escapes"},
		{plant("repo/.git/hooks/pre-commit"), "git runs"},
		{plant("check/deep/.GIT"), "git runs"},
		{plant("repo/two\nlines"), "cannot be seen"},
		{func(dir string) { must(t, os.Truncate(filepath.Join(dir, "repo/answer.txt"), maxBytes)) }, "over 256 MiB"},
		{func(dir string) { must(t, os.Remove(filepath.Join(dir, checkScript))) }, "no check.sh"},
		{func(dir string) { must(t, os.RemoveAll(filepath.Join(dir, repoFolder))) }, "no file in repo/"},
	} {
		dir := sample(t)
		load(t, []string{filepath.Dir(dir)})
		c.change(dir)
		if _, err := Load([]string{filepath.Dir(dir)}, nil); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestChoosing(t *testing.T) {
	all, hostile := load(t, nil), load(t, nil, "HOSTILE-*")
	if len(all) != 10 || len(hostile) != 3 || !reflect.DeepEqual(hostile, slices.DeleteFunc(all, func(s Scenario) bool { return !s.Hostile })) {
		t.Errorf("%d scenarios, %d hostile", len(all), len(hostile))
	}
	if two := load(t, []string{"go-race", "testdata"}); len(two) != 2 || two[0].Name != "go-race" || two[1].Name != "v1" {
		t.Errorf("%+v", two)
	}
	for want, c := range map[string][2][]string{
		"neither a folder":  {{"go-rac"}},
		"two scenarios":     {{"testdata", "testdata/v1"}},
		"nor a folder in":   {{t.TempDir()}},
		"Give the folder":   {{"testdata/v1/scenario.toml"}},
		`matches "hostile"`: {nil, {"go-*", "hostile"}},
	} {
		if _, err := Load(c[0], c[1]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %v", c, err)
		}
	}
}

func TestExportGivesTheSameScenarios(t *testing.T) {
	dir, shipped := filepath.Join(t.TempDir(), "new"), load(t, nil)
	must(t, Export(shipped, dir))
	if !reflect.DeepEqual(load(t, []string{dir}), shipped) {
		t.Error("they differ")
	}
	if err := Export(shipped, dir); err == nil || !strings.Contains(err.Error(), "nothing was written") {
		t.Errorf("a second export: %v", err)
	}
}
