package search

import (
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestIgnoreFiles(t *testing.T) {
	tr := newTree(t, map[string]string{
		".gitignore": "\xEF\xBB\xBF*.log\r\n\r\n# note\r\n/build/\r\nsrc/gen/*.go\r\n", ".ignore": "!mine.log\nscratch\n", ".git/info/exclude": "local\n*.tmp\n",
		"src/.gitignore": "!keep.log\n!keep.tmp\nmine.log\n", "nested/.git/HEAD": "",
	})
	for _, name := range strings.Fields("a.log build/out local scratch nested/b.log nested/scratch src/a.log src/a.tmp src/build/f src/gen/a.go src/gen/a.c src/keep.log src/keep.tmp src/mine.log") {
		tr.put(name, "hit")
	}
	inSrc := []string{"src/build/f", "src/gen/a.c", "src/keep.log", "src/keep.tmp", "src/mine.log"}
	tr.gives(tr.glob("**/[a-z]*", ""), append([]string{"nested/b.log"}, inSrc...)...)
	tr.gives(tr.glob("**/[a-z]*", "src"), inSrc...)
	tr.gives(tr.grep("hit", "src/gen", ""), "src/gen/a.c:1:hit")
	tr.gives(tr.grep("hit", "build", ""), "build/out:1:hit")
	tr.gives(tr.grep("hit", "a.log", ""), "a.log:1:hit")

	tr.put("src/gen/.gitignore", strings.Repeat("x\n", maxIgnoreFile))
	tr.says(tr.grep("hit", "src", ""), false, "the rules in src/gen/.gitignore (over the limit of 1 MiB)")
}

// drawTree fills a fresh repository with files, and with ignore files whose rules are made of pieces.
func drawTree(t *rapid.T, top string, ignoreFiles, pieces []string) *tree {
	folder, err := os.MkdirTemp(top, "")
	must(t, err)
	tr := treeAt(t, folder)
	for _, name := range []string{"objects/.keep", "refs/.keep"} {
		tr.put(".git/"+name, "")
	}
	tr.put(".git/HEAD", "ref: refs/heads/main\n")
	for _, dir := range []string{"", "a/", "a/b/", "a/b/a/", "b/", "ab/"} {
		for _, name := range []string{"c", "a.c", "bc", "1", "{c}", "#c", "c d", "]"} {
			tr.put(dir+name, "")
		}
	}
	name := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 2), func(parts []string) string {
		// Versions of git differ over ** within a name.
		return strings.ReplaceAll(strings.Join(parts, ""), "**", "*")
	})
	rule := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"", "", "!", "/", "!/"}).Draw(t, "start") +
			strings.Join(rapid.SliceOfN(rapid.OneOf(name, name, rapid.SampledFrom([]string{"a", "b", "*", "**"})), 1, 3).Draw(t, "names"), "/") +
			rapid.SampledFrom([]string{"\n", "\n", "/\n", " \n", "\r\n"}).Draw(t, "end")
	})
	rules := rapid.MapOfN(rapid.SampledFrom(ignoreFiles), rapid.SliceOfN(rule, 1, 5), 1, 4).Draw(t, "rules")
	for _, file := range slices.Sorted(maps.Keys(rules)) {
		tr.put(file, strings.Join(rules[file], ""))
	}
	return tr
}

func (tr *tree) listsTheSame(theirs string) {
	want, got := strings.Split(strings.ReplaceAll("\x00"+theirs, "\x00./", "\x00"), "\x00")[1:], []string{""}
	if ours := tr.glob("**", "").Text; !strings.HasPrefix(ours, "No files") {
		got = strings.Split(ours, "\n")
	}
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(got, want) {
		tr.Fatalf("got  %q\nwant %q", got, want)
	}
	must(tr, os.RemoveAll(tr.Workspace))
}

func TestIgnoringAgreesWithGit(t *testing.T) {
	needs(t, "git")
	top := t.TempDir()
	pieces := []string{"a", "b", "c", "*", "?", ".c", "[a-c]", "[!a]", "[^b-]", "[]]", "[", "[c-a]", "[[:digit:]]", "[[:no:]]", "[[:a]", "{c}", "#", `\#`, `\`, `c\ d`, "[a/]"}
	rapid.Check(t, func(t *rapid.T) {
		tr := drawTree(t, top, []string{".gitignore", "a/.gitignore", "a/b/.gitignore", ".git/info/exclude"}, pieces)
		tr.listsTheSame(tr.program("git", "-c", "core.ignoreCase=false", "ls-files", "-z", "--others", "--exclude-standard"))
	})
}

func TestIgnoringAgreesWithRipgrep(t *testing.T) {
	needs(t, "rg")
	top := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		tr := drawTree(t, top, []string{".gitignore", ".ignore", "a/.gitignore", "a/.ignore", ".git/info/exclude"}, []string{"a", "b", "c", "*", "?", ".c", "[a-c]"})
		tr.listsTheSame(tr.program("rg", "--files", "--null", "--hidden", "--no-ignore-parent", "--glob", "!.git", "."))
	})
}
