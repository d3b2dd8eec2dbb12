//go:build unix

package diagnostics

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/checkers"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// bench is a workspace whose .x files are checked by a script, which notes each of its runs.
type bench struct {
	*testing.T
	tool sdk.Tool
	call wire.Call
}

const findsBad = `grep -Hn -e bad -e odd "$@" | sed -E 's/:[^:]*bad.*/: error: bad word/; s/:[^:]*odd.*/: warning: odd word/'`

func newBench(t *testing.T, timeout int, command ...string) *bench {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	setting, _ := json.Marshal(checkers.Setting{Timeout: timeout, Languages: map[string]checkers.Language{"x": {Extensions: []string{".x"}, Command: command}}})
	return &bench{t, Tool(), wire.Call{Scope: wire.Scope{Workspace: dir, Read: []string{dir}, Write: []string{dir}}, Settings: wire.Settings{checkers.Key: {{Value: setting}}}}}
}

func script(t *testing.T, timeout int, body string, args ...string) *bench {
	return newBench(t, timeout, append([]string{"sh", "-c", "printf . >>runs; " + body, "sh"}, args...)...)
}

func (b *bench) put(name, content string) {
	path := filepath.Join(b.call.Scope.Workspace, name)
	// It is replaced, as an edit does.
	if err := os.WriteFile(path+".new", []byte(content), 0o644); err != nil || os.Rename(path+".new", path) != nil {
		b.Fatal(err)
	}
}

func (b *bench) run(stage string, paths ...string) wire.Result {
	b.call.Args, _ = json.Marshal(catalog.DiagnosticsArgs{Paths: paths, Stage: stage})
	return b.tool.Run(b.Context(), sdk.Call{Call: b.call})
}

// edit wants exactly this answer, and that the checker has run so often in all.
func (b *bench) edit(name, content string, runs int, want string) {
	b.Helper()
	before := b.run(catalog.StageBefore, name)
	b.put(name, content)
	after := b.run(catalog.StageAfter, name)
	ran, _ := os.ReadFile(filepath.Join(b.call.Scope.Workspace, "runs"))
	if before.Text != "" || before.IsError || after.IsError || after.Text != want || len(ran) != runs {
		b.Fatalf("after %d runs got %q and %q\nwant %d runs and %q", len(ran), before.Text, after.Text, runs, want)
	}
}

func TestOnlyWhatIsNewIsToldAndABaselineIsKept(t *testing.T) {
	b := script(t, 0, "set -- *.x; "+findsBad)
	b.put("a.x", "bad one\n")
	b.edit("a.x", "fine\n\nbad one\n", 2, "")
	b.edit("a.x", "bad two\nfine\n\nbad one\n", 3, "New since the edit: 1 error.\na.x:1: error: bad word")
	b.edit("a.x", "bad two, reworded\nbad one\n", 4, "")
	b.edit("notes.md", "bad", 4, "")
	b.put("other.x", "bad by a command\n")
	b.edit("new.x", "odd\n", 6, "New since the edit: 0 errors, 1 warning.\nnew.x:1: warning: odd word")
	b.put(".gitignore", "ignored.x\n")
	b.edit("ignored.x", "bad\n", 7, "New since the edit: 1 error.\nignored.x:1: error: bad word")
	if got := b.run(""); !got.IsError || !strings.HasPrefix(got.Text, "Checked the x project with sh: 4 errors, 1 warning.\na.x:1: error") {
		t.Errorf("got %+v", got)
	}
	b.call.Scope.Barred = []string{"other.x"}
	if got := b.run("").Text; !strings.Contains(got, "other.x:1: error: (not shown") {
		t.Errorf("got %s", got)
	}
}

func TestACheckerOfSingleFilesKeepsABaselineForEach(t *testing.T) {
	b := script(t, 0, findsBad, checkers.FilesWord)
	b.put("a.x", "bad\n")
	b.put("-b.x", "bad\n")
	b.edit("a.x", "\nbad\n", 2, "")
	b.edit("-b.x", "\nbad\nbad too\n", 4, "New since the edit: 1 error.\n-b.x:3: error: bad word")
	b.edit("a.x", "\n\nbad\n", 5, "")
	b.edit("new.x", "bad\n", 6, "New since the edit: 1 error.\nnew.x:1: error: bad word")
}

func TestAWarningThatAnErrorHidIsNotNewWhenItReturns(t *testing.T) {
	b := script(t, 0, "set -- *.x; ("+findsBad+") >out; grep error out || cat out")
	b.put("a.x", "odd\n")
	b.edit("a.x", "odd\nbad\n", 2, "New since the edit: 1 error.\na.x:2: error: bad word")
	b.edit("a.x", "odd\n", 3, "")
}

func TestAMissingSlowOrBrokenCheckerIsToldOfOnce(t *testing.T) {
	b := newBench(t, 0, "no-such-checker")
	b.edit("a.x", "1", 0, "Edits to x files are not checked: no-such-checker is not installed in the sandbox.")
	b.edit("a.x", "22", 0, "")
	if got := b.run("", "a.x"); !got.IsError || !strings.Contains(got.Text, "was not checked") {
		t.Errorf("got %+v", got)
	}

	b = script(t, 0, "echo no licence; exit 3")
	b.edit("a.x", "1", 2, "Edits in the x project cannot be checked: sh failed (exit status 3)\nno licence")
	b.edit("a.x", "22", 3, "")

	b = script(t, 2, "test -e warm || sleep 600; set -- *.x; "+findsBad)
	b.edit("a.x", "1", 1, "Edits in the x project are no longer checked: sh took over 2 s. A call to diagnostics waits longer, and turns this on again.")
	b.edit("a.x", "22", 1, "")
	b.put("warm", "")
	if got := b.run(""); got.IsError {
		t.Errorf("got %+v", got)
	}
	b.edit("a.x", "bad", 3, "New since the edit: 1 error.\na.x:1: error: bad word")
}

func TestAFloodIsCut(t *testing.T) {
	b := script(t, 0, `seq 300000 | sed 's/.*/a.x:&: error: many/'`)
	b.put("a.x", "")
	if got := b.run("").Text; len(got) > listRoom+1000 || !strings.HasSuffix(got, "more left out.]") {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestCheckersFormats(t *testing.T) {
	p := program{project: project{projectID: projectID{root: "/w"}, top: "/w"}}
	for output, want := range map[string]string{
		"src/a b.c:3:5: \x1b[1merror:\x1b[0m no\r\n    3 | int x\r\n      |  ^\r\na.c:1:1: note: here\r\n": "src/a b.c:3:5: error: no\n",
		"app/(shop)/a.ts(2,4): error TS1: no\n  because\n":                                                 "app/(shop)/a.ts:2:4: error: TS1: no\n  because\n",
		"# m\nvet: ./a.go:2:1: no\n":                                        "a.go:2:1: error: no\n",
		"a.py:7: warning: hm  [misc]\nFound 1 error\n":                      "a.py:7: warning: hm  [misc]\n",
		"/w/a.py\n  /w/a.py:1:2 - error: no\n  /w/a.py:3:2 - warning: hm\n": "a.py:1:2: error: no\na.py:3:2: warning: hm\n",
	} {
		if got := report(scope.Scope{Workspace: "/w"}, p.parse(output, true), listRoom); got != want {
			t.Errorf("%q: got %q", output, got)
		}
	}
}

func TestMovingLinesAddsNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		place := func(words []string, shift int) (found []finding) {
			for i, word := range words {
				found = append(found, finding{path: "a", line: i + shift, code: word, message: fmt.Sprintf("%c, as at a:%d:1", word[0], i+shift)})
			}
			return found
		}
		words := rapid.SliceOf(rapid.StringMatching("[ab][xy]")).Draw(t, "words")
		at, shift := rapid.IntRange(0, len(words)).Draw(t, "at"), rapid.IntRange(1, 50).Draw(t, "shift")
		added, gone := subtract(place(slices.Insert(slices.Clone(words), at, "az"), shift), place(words, 1))
		if len(gone) != 0 || len(added) != 1 || added[0].line != at+shift {
			t.Fatalf("added %v, gone %v", added, gone)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("a.go:1:2: no\n\tmore\npackage x\n a(1,2): error TS1: x", true, true)
	f.Fuzz(func(t *testing.T, output string, failed, everyLine bool) {
		dir := t.TempDir()
		for _, found := range (program{project: project{projectID: projectID{root: dir}, top: dir}, everyLine: everyLine}).parse(output, failed) {
			if len(found.message) > maxMessage || strings.ContainsAny(found.message+found.path, "\x1b\r\x00") {
				t.Fatalf("got %+v", found)
			}
		}
	})
}
