package composer

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestHistory(t *testing.T) {
	first := newDriver(t)
	first.press("one Oak<enter>two<ctrl+j>lines<enter>three oak<enter>three oak<enter>/login sk-made-up<enter>")
	d := open(t, first.home, first.workspace)
	d.press("draft<up>").shows("> three oak").press("<up><up><up>").shows("> one Oak").press("<down><down><down>").shows("> draft")
	d.press("<ctrl+r>oak").shows("> three oak").press("<ctrl+r>").shows("> one Oak").press("<ctrl+r>").shows("no more").press("<esc>").shows("> draft")
	d.press("<ctrl+r>zz").shows("no match").press("<enter>").shows("> draft")
	d.press("<ctrl+r>lines<enter>").shows("> two\n  lines").press("<enter>").expect(Prompt, "two\nlines")
	if other := open(t, d.home, t.TempDir()); !other.press("<up>").Empty() {
		t.Error("another workspace has this one's history")
	}
	path, _ := historyPath(d.workspace)
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Error(info, err)
	}
}

func TestHistoryInFormat1WithATornLine(t *testing.T) {
	d := newDriver(t)
	sample, err := os.ReadFile("testdata/prompts-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	path, _ := historyPath(d.workspace)
	write(t, filepath.Dir(path), filepath.Base(path), string(sample)+`{"v":2,"text":"later"}`+"\n"+`{"v":1,"te`)
	d.press("next<enter>")
	got, err := loadHistory(d.workspace)
	if want := []entry{{1, "fix the\nbuild", false}, {1, "!make", true}, {1, "next", false}}; err != nil || !slices.Equal(got, want) {
		t.Error(got, err)
	}
}

func TestTwoInstancesLoseNothingAndTheFileIsBounded(t *testing.T) {
	d := newDriver(t)
	const each = 60
	var both sync.WaitGroup
	for _, who := range []string{"a", "b"} {
		both.Go(func() {
			for i := range each {
				if err := saveHistory(d.workspace, entry{1, fmt.Sprintf("%s %d %s", who, i, strings.Repeat("x", 20_000)), false}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	both.Wait()
	entries, _ := loadHistory(d.workspace)
	next := map[string]int{}
	for _, e := range entries {
		var who string
		var i int
		if _, err := fmt.Sscan(e.Text, &who, &i); err != nil || next[who] != 0 && next[who] != i {
			t.Fatalf("%.10s follows %d: %v", e.Text, next[who]-1, err)
		}
		next[who] = i + 1
	}
	if len(entries) < 20 || len(entries) > 55 || max(next["a"], next["b"]) != each {
		t.Error(len(entries), next)
	}
}

func TestAPromptIsSentThoughTheHistoryCannotBeSaved(t *testing.T) {
	d := newDriver(t)
	write(t, d.home, ".local/state/bulkhead/prompts", "a file")
	d.press("hi<enter>").expect(Prompt, "hi")
	d.shows("cannot save the history")
}
