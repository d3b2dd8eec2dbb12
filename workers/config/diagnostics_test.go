package config

import (
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/checkers"
	"bulkhead/workers/sdk/wire"
)

func stacked(t *testing.T, files ...string) wire.Settings {
	t.Helper()
	all := wire.Settings{}
	for _, content := range files {
		l, _, err := parseFile("f", []byte(content), place{}, nil)
		if err != nil {
			t.Fatal(err)
		}
		for name, set := range l {
			all[name] = append(all[name], set)
		}
	}
	return all
}

func TestCheckersStackByLanguage(t *testing.T) {
	user := "[diagnostics]\nTimeout = 5\nrust = false\npython = false\nC = { extensions = ['*.C', 'h'], command = './lint {files}' }"
	got := checkers.InForce(stacked(t, user, "[diagnostics]\npython = true\ngo.command = ['go', 'vet']"))
	if got.Timeout != 5 || !slices.Equal(got.Languages["go"].Command, []string{"go", "vet"}) || got.Languages["c"].Command[0] != "./lint" {
		t.Errorf("got %+v", got)
	}
	for path, want := range map[string]bool{"a.go": true, "x/go.mod": true, "a.py": true, "A.C": true, "a.h": true, "a.rs": false, "a.md": false} {
		if got.AfterEdit(path) != want {
			t.Errorf("%s: want %v", path, want)
		}
	}
	for _, off := range []string{"diagnostics = false", "diagnostics = { after_edits = false }"} {
		if checkers.InForce(stacked(t, off, user)).AfterEdit("a.go") {
			t.Errorf("%s left checks on", off)
		}
	}
}

func TestBadCheckersNameTheirFault(t *testing.T) {
	for value, want := range map[string]string{
		"3": "true, false, or a table", "{ timeout = 301 }": "from 1 to 300", "{ after_edits = 'no' }": "true or false",
		"{ golang = { command = 'x' } }": "needs a command and extensions", "{ go = { cmd = 'x' } }": "use command",
		"{ go = { command = 'a | b' } }": "no shell", "{ go = { command = [] } }": "name a program",
		"{ go = { roots = ['../x'] } }": "a file's name", "{ go = false, Go = true }": "twice",
	} {
		if _, _, err := parseFile("f", []byte("diagnostics = "+value), place{}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", value, want, err)
		}
	}
}

func TestTheModelIsShownNoSettingThatCanHoldASecret(t *testing.T) {
	tool, _ := catalog.Lookup("config")
	for _, name := range tool.Settings {
		if keys[name] == nil || slices.Contains(strings.Fields("key_command key_env headers credentials proxy store_url request_path hooks"), name) {
			t.Errorf("the config tool is given %s", name)
		}
	}
	given := stacked(t, "profile = 'write'\nallow = ['bash(curl https://ada:hunter2@example.test/x)']\nbase_url = 'https://example.test/hunter2/v1'\nkey_command = 'echo hunter2'",
		"profile = 'minimal'\nallow = ['git_commit']")
	got := must(Describe(given, tool.Settings, ""))
	for _, want := range []string{`profile = "minimal"  # f:1`, `allow = ["bash(curl https://example.test/x)"]`, `allow += ["git_commit"]`, `"https://example.test/…"`} {
		if !strings.Contains(got, want) || strings.Contains(got, "hunter2") || strings.Contains(got, `"write"`) {
			t.Fatalf("want %s in:\n%s", want, got)
		}
	}
	for key, want := range map[string]string{"Key-Command": "never shown", "profil": "nearest is profile"} {
		if _, err := Describe(given, tool.Settings, key); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}
