package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheRecordListsEveryTargetOnce(t *testing.T) {
	declared := regexp.MustCompile(`(?m)^func (Fuzz\w+)\(`)
	var inCode []string
	checkout := os.DirFS("../../..")
	must(t, fs.WalkDir(checkout, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(checkout, name)
		for _, found := range declared.FindAllSubmatch(source, -1) {
			inCode = append(inCode, target{dir: filepath.ToSlash(filepath.Dir(name)), name: string(found[1])}.String())
		}
		return err
	}))
	recorded, err := load("targets.tsv")
	must(t, err)
	for _, row := range recorded {
		if at := slices.Index(inCode, row.String()); at < 0 {
			t.Errorf("%s is not in the code, or has two rows", row)
		} else {
			inCode = slices.Delete(inCode, at, at+1)
		}
	}
	for _, missing := range inCode {
		t.Errorf("%s needs a row in targets.tsv", missing)
	}
}

// FuzzFaulty passes its seed, so only the fuzzer can find its fault.
const sample = `package p

import "testing"
` + "\nfunc FuzzSound(f *testing.F) { f.Fuzz(func(*testing.T, string) {}) }" +
	"\nfunc FuzzFaulty(f *testing.F) { f.Add(``); f.Fuzz(func(t *testing.T, s string) { if len(s) > 2 { t.Fatal(`too long`) } }) }\n"

func TestACampaignRecordsWhatPassedAndKeepsWhatFailed(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("p", 0o700))
	for name, content := range map[string]string{
		"go.mod":      "module fuzzsample\n\ngo 1.26\n",
		"p/p_test.go": sample,
		"record":      heading + "p\tFuzzSound\tparser\t9\t5\r\n\r\np\tFuzzFaulty\tparser\t9\t5\np\tFuzzDone\tother\t10\t7\n",
	} {
		must(t, os.WriteFile(name, []byte(content), 0o600))
	}
	var out strings.Builder
	err := campaign{record: "record", packages: []string{"./..."}, each: 10 * time.Second, jobs: 2, due: true}.run(t.Context(), &out)
	if err == nil || err.Error() != "1 of 2 targets failed: p FuzzFaulty" || !strings.Contains(out.String(), "too long") {
		t.Fatalf("got %v, after:\n%s", err, &out)
	}
	if kept, _ := filepath.Glob("p/testdata/fuzz/FuzzFaulty/*"); len(kept) != 1 {
		t.Errorf("failing inputs: %q", kept)
	}
	after, err := load("record")
	must(t, err)
	if sound := after[0]; sound.time < 10*time.Second || sound.runs <= 5 {
		t.Errorf("the sound target has %+v", sound.effort)
	}
	if faulty, done := after[1].effort, after[2].effort; faulty != (effort{}) || done != (effort{10 * time.Second, 7}) {
		t.Errorf("the faulty target has %+v, and the one that was not due %+v", faulty, done)
	}
}

func TestABadRowIsNamed(t *testing.T) {
	file := filepath.Join(t.TempDir(), "record")
	for _, row := range []string{"p\tFuzzA\tparser\t1", "p\tFuzzA\tlexer\t1\t1", "p\tFuzzA\tother\tten\t1", "p\tFuzzA\tother\t1\t1\t1"} {
		must(t, os.WriteFile(file, []byte(heading+row+"\n"), 0o600))
		if _, err := load(file); err == nil || !strings.Contains(err.Error(), "record:2: ") {
			t.Errorf("%q: got %v", row, err)
		}
	}
}

func TestOnlyABareDeadlineIsNoFailure(t *testing.T) {
	for said, want := range map[string]bool{
		"--- FAIL: FuzzA (10.02s)\n    context deadline exceeded\nFAIL\n":                                              true,
		"--- FAIL: FuzzA (1.02s)\n    --- FAIL: FuzzA (0.00s)\n        a_test.go:9: context deadline exceeded\nFAIL\n": false,
	} {
		if stopped.MatchString(said) != want {
			t.Errorf("%q: want %v", said, want)
		}
	}
}
