package hub

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/sdk/manualtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func folderOf(dir string, files map[string]string) *os.Root {
	root := must(os.OpenRoot(dir))
	for name, content := range files {
		must(0, root.MkdirAll(filepath.Dir(name), 0o755))
		must(0, root.WriteFile(name, []byte(content), 0o644))
	}
	return root
}

func TestOnlyTheUserOpensAnAddress(t *testing.T) {
	for _, c := range [][3]string{
		{new(Hub).registry(), "", "[registry.modelcontextprotocol.io:443] []"},
		{"git@git.test:a", "", "[git.test:22] []"},
		{"http://10.0.0.5/a", "http://10.0.0.5/b", "[10.0.0.5:80] []"},
		{"http://localhost:81/a", "http://localhost:81", "[] [81]"},
		{"http://10.0.0.5:81/a", "http://10.0.0.5/b", "[] []"},
		{"http://169.254.169.254/a", "", "[] []"},
		{"http://127.0.0.2./a", "", "[] []"},
		{"http://[::ffff:10.0.0.5]/a", "", "[] []"},
		{"http://LOCALHOST./a", "", "[] []"},
		{"http://a.localhost/a", "", "[] []"},
	} {
		var e errand // it starts nothing
		if err := e.allow(c[0], c[1]); err != nil || fmt.Sprint(e.flags.AllowHost, e.flags.AllowPort) != c[2] {
			t.Errorf("%q: %+v, %v", c, e.flags, err)
		}
	}
}

func TestACopyHasTheHashOfItsOriginal(t *testing.T) {
	base := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		files := rapid.MapOfN(rapid.StringMatching(`([ab]/){0,2}[c-e]\.md`), rapid.String(), 1, 4).Draw(t, "files")
		from, to := folderOf(must(os.MkdirTemp(base, "")), files), folderOf(must(os.MkdirTemp(base, "")), nil)
		defer from.Close()
		defer to.Close()
		shown := must(readTree(from, nil, hub.SkillLimits()))
		must(0, stage(from, to, "copy", shown, hub.SkillLimits()))
		if copied := look(to, "copy"); copied.hash() != shown.hash() || len(copied.sums) != len(files) {
			t.Fatalf("%+v, %+v", shown, copied)
		}
		must(0, from.WriteFile("z", nil, 0o644))
		if stage(from, to, "again", shown, hub.SkillLimits()) == nil {
			t.Fatal("files that were not shown were taken")
		}
	})
}

func TestATreeKeepsToItsLimits(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"<nil>":            {"a/b": "12", "c": "1"},
		"over 3 files":     {"a": "", "b": "", "c": "", "d": ""},
		"over 1 deep":      {"a/b/c": ""},
		`"a" is over`:      {"a": "123"},
		"it is over":       {"a": "12", "b": "12"},
		"not a plain path": {"a\u202eb": ""},
	} {
		root := folderOf(t.TempDir(), files)
		if _, err := readTree(root, nil, hub.Limits{Entries: 3, Depth: 1, FileBytes: 2, Volume: 3}); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("want %s, got %v", want, err)
		}
		must(0, root.Close())
	}
}

func TestALockFileKeepsToItsLimit(t *testing.T) {
	const empty = `{"version": 1}`
	for size, want := range map[int]string{hub.MaxDocument: "<nil>", hub.MaxDocument + 1: `".bulkhead-lock.json": it is over the limit of 8 MiB`} {
		root := folderOf(t.TempDir(), map[string]string{lockFile: empty + strings.Repeat(" ", size-len(empty))})
		if _, err := readLock(root); fmt.Sprint(err) != want {
			t.Errorf("%d bytes: %v", size, err)
		}
		must(0, root.Close())
	}
}

// The manual states these, and they are no constants that it could link to.
func TestTheLimitsOnWhatIsInstalled(t *testing.T) {
	page := manualtest.Page(t, "limits.md")
	for _, l := range []hub.Limits{hub.SkillLimits(), hub.PackageLimits()} {
		volume := strings.Replace(fmt.Sprint(l.Volume>>20, " MiB"), "1024 MiB", "1 GiB", 1)
		if row := fmt.Sprintf("| %d,%03d entries, %d deep; %d MiB a file, and %s in all |", l.Entries/1000, l.Entries%1000, l.Depth, l.FileBytes>>20, volume); !strings.Contains(page, row) {
			t.Errorf("docs/limits.md lacks %s", row)
		}
	}
}

func TestTheFirstLockFormatIsReadWhole(t *testing.T) {
	sample := string(must(os.ReadFile("testdata/lock-v1.json")))
	l := must(parseLock([]byte("\ufeff" + strings.ReplaceAll(sample, "\n", "\r\n"))))
	if again := string(must(json.MarshalIndent(l, "", "  "))) + "\n"; again != sample {
		t.Error(again)
	}
	for _, c := range [][3]string{{`"version": 1`, `"version": 2`, "is of version 2"}, {`"notes"`, `".."`, "a skill's name"}, {"{", "<<<<<<<", "is damaged"}} {
		if _, err := parseLock([]byte(strings.Replace(sample, c[0], c[1], 1))); !strings.Contains(fmt.Sprint(err), c[2]) {
			t.Errorf("%q: %v", c, err)
		}
	}
}

func FuzzLock(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/lock-v1.json")))
	f.Fuzz(func(t *testing.T, content []byte) {
		l, _ := parseLock(content)
		for name := range l.Skills {
			if name != filepath.Base(name) || name[0] == '.' {
				t.Errorf("%q", name)
			}
		}
	})
}
