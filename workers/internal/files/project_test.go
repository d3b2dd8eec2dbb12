package files

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"bulkhead/workers/sdk/wire"
)

func (b *bench) project() wire.Result { return b.run(Project(), struct{}{}, nil) }

func (b *bench) warns(part string) {
	b.Helper()
	if got := b.ok(b.project()).Project; got.Instructions != "" || len(got.Warnings) != 1 || !strings.Contains(got.Warnings[0], part) {
		b.Fatalf("want a warning with %q in %+v", part, got)
	}
}

func TestProjectFiles(t *testing.T) {
	b := newBench(t)
	is := func(want wire.Project) {
		t.Helper()
		if got := *b.ok(b.project()).Project; !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	}
	is(wire.Project{})
	b.put(".bulkhead/other", "")
	is(wire.Project{})
	b.put(settingsPath, "\xEF\xBB\xBFa=1\r\n")
	b.put("Agents.MD", "\xFF\xFEo\x00k\x00\r\x00\n\x00")
	b.put(".git", "gitdir: elsewhere")
	is(wire.Project{Settings: []byte("\xEF\xBB\xBFa=1\r\n"), Instructions: "ok\n", Git: true})
}

func TestInstructionsThatCannotBeReadGiveAWarning(t *testing.T) {
	b := newBench(t)
	b.put(instructionsName, strings.Repeat("x", maxInstructions+1))
	b.warns("over the limit of 128 KiB")
	b.put(instructionsName, "\x00")
	b.warns("not text")
	must(t, os.Remove(b.path(instructionsName)))
	b.link(instructionsName, b.put(filepath.Join(b.outside, "key"), "secret"))
	b.warns("outside")
	b.Read = append(b.Read, b.outside)
	if got := b.project().Project.Instructions; got != "secret" {
		t.Errorf("got %q", got)
	}
}

func TestSettingsThatCannotBeReadAreAnError(t *testing.T) {
	for says, spoil := range map[string]func(*bench){
		"over the limit of 64 KiB": func(b *bench) { b.put(settingsPath, strings.Repeat("#", wire.MaxSettings+1)) },
		"it is a folder":           func(b *bench) { b.put(settingsPath+"/f", "") },
		"outside":                  func(b *bench) { b.link(".bulkhead", b.outside) },
		"does not exist":           func(b *bench) { b.put(".bulkhead/f", ""); b.link(settingsPath, "gone") },
		"hidden":                   func(b *bench) { b.Hidden = []string{b.put(settingsPath, "")} },
	} {
		b := newBench(t)
		spoil(b)
		b.refused(b.project(), settingsPath, says)
	}
}

func TestSettingsInAnotherLetterCaseAreNotPassedOver(t *testing.T) {
	for _, name := range []string{".bulkhead/Config.toml", ".Bulkhead/config.toml"} {
		b := newBench(t)
		b.put(name, "a=1")
		if _, err := os.Stat(b.path(settingsPath)); err != nil {
			b.refused(b.project(), name, "small letters")
		} else if got := b.ok(b.project()).Project.Settings; string(got) != "a=1" {
			t.Errorf("a disk that ignores case gave %q", got)
		}
	}
}
