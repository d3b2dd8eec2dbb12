package config

import (
	"strings"
	"testing"

	"bulkhead/workers/catalog/servers"
)

func TestLanguageServersStackByLanguage(t *testing.T) {
	user := "[lsp]\nWait = 5\nrust = false\npython = false\ngo.options = { buildFlags = ['-tags=a'], staticcheck = true }\nCuda = { extensions = ['*.CU', 'h'], command = 'ccls --init' }"
	got := servers.InForce(stacked(t, user, "[lsp]\nauto = false\npython = true\ngo.options.staticcheck = false"))
	golang := got.Languages["go"]
	if *got.Auto || got.Wait != 5 || got.Timeout != servers.DefaultTimeout || golang.Commands[0][0] != "gopls" ||
		string(golang.Options["buildFlags"]) != `["-tags=a"]` || string(golang.Options["staticcheck"]) != "false" || !got.Languages["cuda"].Covers("a.cu") {
		t.Errorf("got %+v", got)
	}
	if names := strings.Join(got.Names(), " "); names != "cuda c go python typescript" {
		t.Error(names)
	}
}

func TestBadLanguageServersNameTheirFault(t *testing.T) {
	for line, want := range map[string]string{
		"lsp = 3": "true, false, or a table", "lsp.timeout = 111": "from 1 to 110", "lsp.wait = 0": "from 1 to 110", "lsp.zig.command = 'zls'": "needs a command and extensions",
		"lsp.go.cmd = 'x'": "use command", "lsp.go.command = 'a | b'": "no shell", "lsp.go.options = 1": "a table", "lsp.go.settings.a = nan": "JSON",
		"allow = ['lsp(src/**)']": "definition or references", "allow = ['lsp_rename(src/**)']": "take a pattern",
	} {
		if _, _, err := parseFile("f", []byte(line), place{}, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", line, want, err)
		}
	}
}
