// Package servers is the lsp setting, as the settings' parser writes it and as the agent and the
// lsp worker read it, and the terms of the calls that the agent adds. It is data only.
package servers

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/sdk/wire"
)

// Key is the setting's name, and the tool's.
const Key = "lsp"

// The limits on a server's time, in seconds. The most is less than the supervisor gives the search for a rename.
const (
	DefaultTimeout = 60
	DefaultWait    = 10
	MaxTimeout     = 110
)

// Setting is one layer's value. What it leaves out comes from the layer below.
type Setting struct {
	// Auto says whether the agent adds calls of its own.
	Auto *bool `json:"auto,omitempty"`
	// Timeout is for the model's calls, and Wait for the agent's.
	Timeout   int                 `json:"timeout,omitempty"`
	Wait      int                 `json:"wait,omitempty"`
	Languages map[string]Language `json:"languages,omitempty"`
}

// Table is a JSON object that only a server understands.
type Table map[string]json.RawMessage

// Language says which files a server is for, and how it starts.
type Language struct {
	Off bool `json:"off,omitempty"`
	// Extensions are in lower case, with their dots.
	Extensions []string `json:"extensions,omitempty"`
	// Roots are the names of the files that mark a project's folder. An earlier one wins over a nearer one.
	Roots []string `json:"roots,omitempty"`
	// Commands are tried in order, and the first that is installed is used.
	Commands [][]string `json:"commands,omitempty"`
	// Options are the protocol's initializationOptions, and Settings its workspace configuration.
	Options  Table `json:"options,omitempty"`
	Settings Table `json:"settings,omitempty"`
}

// BuiltIn returns the languages that need no setting.
func BuiltIn() map[string]Language {
	language := func(extensions, roots string, commands ...string) Language {
		l := Language{Extensions: strings.Fields(extensions), Roots: strings.Fields(roots)}
		for _, command := range commands {
			l.Commands = append(l.Commands, strings.Fields(command))
		}
		return l
	}
	return map[string]Language{
		"go": language(".go", "go.work go.mod", "gopls"),
		"python": language(".py .pyi", "pyrightconfig.json pyproject.toml setup.py setup.cfg",
			"pyright-langserver --stdio", "basedpyright-langserver --stdio", "pylsp", "jedi-language-server"),
		"typescript": language(".ts .tsx .mts .cts .js .jsx .mjs .cjs", "package-lock.json pnpm-lock.yaml yarn.lock tsconfig.json jsconfig.json package.json",
			"typescript-language-server --stdio"),
		"rust": language(".rs", "Cargo.lock Cargo.toml", "rust-analyzer"),
		"c":    language(".c .h .cc .cpp .cxx .hh .hpp .hxx", "compile_commands.json compile_flags.txt .clangd", "clangd"),
	}
}

// InForce stacks the layers on the built-in languages. All of the result is set, and no language in it is Off.
func InForce(given wire.Settings) Setting {
	all := Setting{new(true), DefaultTimeout, DefaultWait, BuiltIn()}
	for _, set := range given[Key] {
		var layer Setting
		_ = json.Unmarshal(set.Value, &layer) // the parser checked it
		all.Auto, all.Timeout, all.Wait = cmp.Or(layer.Auto, all.Auto), cmp.Or(layer.Timeout, all.Timeout), cmp.Or(layer.Wait, all.Wait)
		for name, l := range layer.Languages {
			below := all.Languages[name]
			all.Languages[name] = Language{l.Off, or(l.Extensions, below.Extensions), or(l.Roots, below.Roots), or(l.Commands, below.Commands),
				below.Options.With(l.Options), below.Settings.With(l.Settings)}
		}
	}
	maps.DeleteFunc(all.Languages, func(_ string, l Language) bool { return l.Off || len(l.Commands) == 0 })
	return all
}

func or[T any](first, second []T) []T {
	if len(first) > 0 {
		return first
	}
	return second
}

// With returns a copy in which the entries of another take the place of its own.
func (t Table) With(other Table) Table {
	both := Table{}
	maps.Copy(both, t)
	maps.Copy(both, other)
	return both
}

// Covers reports whether a file is in the language.
func (l Language) Covers(path string) bool {
	return slices.Contains(l.Extensions, strings.ToLower(filepath.Ext(path)))
}

// Names lists the languages in the order in which they claim a file: the user's own come first.
func (s Setting) Names() []string {
	rank := func(name string) string {
		if slices.Contains([]string{"c", "go", "python", "rust", "typescript"}, name) {
			return "1" + name
		}
		return "0" + name
	}
	return slices.SortedFunc(maps.Keys(s.Languages), func(a, b string) int { return strings.Compare(rank(a), rank(b)) })
}
