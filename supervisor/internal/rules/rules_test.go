package rules

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func load(t *testing.T, dir string) *Set {
	t.Helper()
	set, err := Load(dir)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func TestVersion1Opens(t *testing.T) {
	set := load(t, "testdata/v1")
	for rule, want := range map[Rule]bool{
		{Tool: "bash", Command: "go test ./..."}: true, {Tool: "edit"}: true,
		{Tool: "bash", Command: "go test ./... && rm -r ."}: false, {Tool: "bash"}: false, {Tool: "write"}: false,
	} {
		if set.Has(rule) != want {
			t.Errorf("%+v: want %v", rule, want)
		}
	}
}

func TestOnlySavedRulesLastAndNoneIsOverwritten(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "project")
	one, two := load(t, dir), load(t, dir)
	one.Add(Rule{Tool: "write"})
	for _, err := range []error{one.Save(Rule{Tool: "edit"}), two.Save(Rule{Tool: "bash", Command: "ls"}), two.Save(Rule{Tool: "bash", Command: "ls"})} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if got := load(t, dir).All(); !slices.Equal(got, []Rule{{Tool: "edit"}, {Tool: "bash", Command: "ls"}}) {
		t.Errorf("got %+v", got)
	}
}

func TestAnUnclearFileAllowsNothing(t *testing.T) {
	for content, want := range map[string]string{
		`{"version":1,"allow":[{"tool":"bash","comand":"ls"}]}`: "comand",
		`{"version":2}`: "version 2",
		`{"version":1,`: "approvals.json",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "approvals.json"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if set, err := Load(dir); err == nil || !strings.Contains(err.Error(), want) || len(set.All()) > 0 {
			t.Errorf("%s: %v", content, err)
		}
	}
}
