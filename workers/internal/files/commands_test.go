package files

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/scope"
)

func TestAProjectsCommandIsNeverLeftOutInSilence(t *testing.T) {
	b := newBench(t)
	full := strings.Repeat("x", relayed.MaxCommand)
	for name, text := range map[string]string{
		"a-latin": "one\r\ncaf\xe9", "a-nul": "o\x00k\x00", "a-over": full + "x", "a-wide": "\xff\xfeo\x00\r\x00\n\x00k\x00", "b1": full, "b2": full, "b3": full, "b4": full,
	} {
		b.put(commandsPath+"/"+name+".md", text)
	}
	commands, warnings := Commands(t.Context(), scope.Scope(b.Scope))
	if len(commands) != 5 || commands["a-latin"] != "one\ncaf\uFFFD" || commands["a-wide"] != "o\nk" || commands["b3"] != full {
		t.Errorf("got %.20q", commands)
	}
	want := []string{"a-latin.md: line 2 is not UTF-8", "a-nul.md was left out: it is not text", "over the limit of 256 KiB", "b4.md was left out: the project's commands together are over the limit of 1 MiB"}
	if !slices.EqualFunc(warnings, want, strings.Contains) {
		t.Errorf("got %q", warnings)
	}

	b = newBench(t)
	for n := 1; n <= maxCommands+1; n++ {
		if b.put(fmt.Sprintf("%s/%d.md", commandsPath, n), "x"); n < maxCommands {
			continue
		}
		if commands, warnings := Commands(t.Context(), scope.Scope(b.Scope)); len(commands) != maxCommands || len(warnings) != n-maxCommands {
			t.Errorf("of %d files, %d commands and %q", n, len(commands), warnings)
		}
	}
}

func TestAFolderOfCommandsInAnotherCaseIsNamed(t *testing.T) {
	b := newBench(t)
	b.put(".bulkhead/Commands/x.md", "x")
	if commands, warnings := Commands(t.Context(), scope.Scope(b.Scope)); len(commands)+len(warnings) != 1 {
		t.Errorf("it is neither read nor named: %q, %q", commands, warnings)
	}
}
