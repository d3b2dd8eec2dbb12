package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

const top = "../../.."

// guarantee is a row of the table in SECURITY.md.
type guarantee struct {
	number       int
	paths, tests []string
}

func guarantees(t *testing.T) (all []guarantee) {
	text, err := os.ReadFile(filepath.Join(top, "SECURITY.md"))
	if err != nil {
		t.Fatal(err)
	}
	quoted := func(cell string) (words []string) {
		for _, found := range regexp.MustCompile("`([^`]+)`").FindAllStringSubmatch(cell, -1) {
			words = append(words, found[1])
		}
		return words
	}
	for line := range strings.Lines(string(text)) {
		if !regexp.MustCompile(`^\| *\d+ *\|`).MatchString(line) {
			continue
		}
		cells := strings.Split(line, "|")
		number, _ := strconv.Atoi(strings.TrimSpace(cells[1]))
		if len(cells) != 6 || number != len(all)+1 {
			t.Fatalf("want guarantee %d in four cells, got %s", len(all)+1, line)
		}
		all = append(all, guarantee{number, quoted(cells[3]), quoted(cells[4])})
	}
	if len(all) == 0 {
		t.Fatal("SECURITY.md has no numbered guarantee")
	}
	return all
}

// testFolders has the folders in which each test is declared, by its name.
func testFolders(t *testing.T) map[string][]string {
	folders, declared, checkout := map[string][]string{}, regexp.MustCompile(`\nfunc (Test\w+)\(`), os.DirFS(top)
	err := fs.WalkDir(checkout, ".", func(path string, entry fs.DirEntry, err error) error {
		if path == ".git" && entry.IsDir() {
			return fs.SkipDir
		} else if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(checkout, path)
		for _, found := range declared.FindAllStringSubmatch(string(source), -1) {
			folders[found[1]] = append(folders[found[1]], filepath.ToSlash(filepath.Dir(path)))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return folders
}

func removals(t *testing.T) []removal {
	all, err := parseRemovals(removalsFile)
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestEachGuaranteeNamesWhatExistsAndHasARemoval(t *testing.T) {
	folders, all := testFolders(t), removals(t)
	for _, g := range guarantees(t) {
		if len(g.paths) == 0 || len(g.tests) == 0 || !slices.ContainsFunc(all, func(r removal) bool { return r.Guarantee == g.number }) {
			t.Errorf("guarantee %d needs a path, a test, and an entry in removals.toml", g.number)
		}
		for _, path := range g.paths {
			if _, err := os.Stat(filepath.Join(top, path)); err != nil {
				t.Errorf("guarantee %d: %v", g.number, err)
			}
		}
		for _, test := range g.tests {
			if folders[test] == nil {
				t.Errorf("guarantee %d: there is no %s", g.number, test)
			}
		}
	}
}

func TestEachRemovalFitsItsGuaranteeAndTheCode(t *testing.T) {
	folders, table := testFolders(t), guarantees(t)
	for _, r := range removals(t) {
		if r.Guarantee > len(table) {
			t.Errorf("removal %s: SECURITY.md has no such guarantee", r.id)
			continue
		}
		g := table[r.Guarantee-1]
		if !slices.Contains(g.tests, r.function()) {
			t.Errorf("removal %s: its guarantee does not name %s", r.id, r.function())
		} else if !slices.Contains(folders[r.function()], r.Package) {
			t.Errorf("removal %s: %s is in %q, not in %s", r.id, r.function(), folders[r.function()], r.Package)
		}
		if !slices.ContainsFunc(r.Changes, func(c change) bool {
			return slices.ContainsFunc(g.paths, func(path string) bool { return strings.HasPrefix(c.File+"/", strings.TrimSuffix(path, "/")+"/") })
		}) {
			t.Errorf("removal %s: its guarantee is not said to be enforced in %s", r.id, r.Changes[0].File)
		}
		for _, program := range r.Programs {
			if !slices.Contains(programsFor(r), program) {
				t.Errorf("removal %s: its test has no program %s", r.id, program)
			}
		}
		if _, err := r.apply(top); err != nil {
			t.Errorf("removal %s: %v\nMend its entry in removals.toml, and run `make guarantees ONLY=%[1]s`.", r.id, err)
		}
	}
}
