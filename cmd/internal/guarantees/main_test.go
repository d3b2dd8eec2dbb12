package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestOnlyAFailureForTheExpectedReasonIsEvidence(t *testing.T) {
	const (
		passes = "--- PASS: TestA (0.1s)\n    --- PASS: TestA/b (0.1s)\nPASS\n"
		fails  = "--- FAIL: TestA (0.1s)\n    --- FAIL: TestA/b (0.1s)\nFAIL\n"
		harm   = "    a_test.go:9: it leaked\n"
	)
	r := removal{Test: "TestA/b", Expect: "it leaked"}
	for _, c := range []struct{ with, without, want string }{
		{passes, harm + fails, "fails: `it leaked`"},
		{passes, passes, "it passes"},
		{passes, fails, "it fails without saying"},
		{harm + passes, harm + fails, "when it passes, too"},
		{fails, harm + fails, "NO EVIDENCE"},
		{passes, harm + strings.Replace(passes, "PASS: TestA/b", "SKIP: TestA/b", 1), "it is skipped"},
		{passes, harm + strings.Replace(fails, "FAIL: TestA/b", "PASS: TestA/b", 1), "it passes"},
		{passes, harm + "panic: test timed out after 10m0s\n", "it times out"},
		{passes, harm + "gave up waiting for the shell\n" + fails, "it times out"},
		{passes, harm + strings.TrimSuffix(fails, "FAIL\n") + "panic: nil map\n", "does not run to its end"},
		{passes, harm + "testing: warning: no tests to run\nPASS\n", "does not run to its end"},
	} {
		seen, said := weigh(r, read(r.Test, c.with), read(r.Test, c.without))
		if seen != strings.HasPrefix(c.want, "fails") || !strings.Contains(said, c.want) {
			t.Errorf("%+v: got %v, %s", c, seen, said)
		}
	}
	if seen, _ := weigh(r, read(r.Test, passes), outcome{unbuilt, harm}); seen {
		t.Error("a failed build is evidence")
	}
}

func entry(number string) string {
	return "[[removal]]\nguarantee = " + number + "\nwhat = 'w'\ntest = 't'\npackage = 'p'\nexpect = 'e'\nchanges = [{ file = 'f', from = 'a', to = '' }]\n"
}

func TestRemovalsArePickedByGuaranteeOrID(t *testing.T) {
	all, err := parseRemovals([]byte(entry("12") + entry("1") + entry("12")))
	if err != nil {
		t.Fatal(err)
	}
	for wanted, want := range map[string]string{"": "1.1 12.1 12.2", "1": "1.1", "12": "12.1 12.2", "12.2 1": "1.1 12.2", "2": "", "1 12.3": ""} {
		picked, err := pick(all, strings.Fields(wanted))
		if !slices.EqualFunc(picked, strings.Fields(want), func(r removal, id string) bool { return r.id == id }) || (err != nil) != (want == "") {
			t.Errorf("%q: got %v, %v", wanted, picked, err)
		}
	}
}

func TestAFaultyEntryIsNamed(t *testing.T) {
	for content, want := range map[string]string{
		entry("1") + "expects = 'e'": "expects",
		entry("'one'"):               "'one'",
		strings.Replace(entry("7"), "expect = 'e'", "", 1): "removal 7.1 needs",
	} {
		if _, err := parseRemovals([]byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestAChangeNeedsOnePlaceInTheProduct(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{"a.go", "a_test.go"} {
		if err := os.WriteFile(filepath.Join(root, name), []byte("one two two three"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	texts, err := removal{Changes: []change{{"a.go", "one", "1"}, {"a.go", "three", "3"}}}.apply(root)
	if err != nil || texts["a.go"] != "1 two two 3" {
		t.Errorf("got %q, %v", texts, err)
	}
	for _, c := range []change{{"a.go", "two", ""}, {"a.go", "four", ""}, {"a.go", "", "x"}, {"a.go", "one", "one"}, {"a_test.go", "one", ""}, {"b.go", "one", ""}} {
		if _, err := (removal{Changes: []change{c}}).apply(root); err == nil {
			t.Errorf("%+v was applied", c)
		}
	}
}
