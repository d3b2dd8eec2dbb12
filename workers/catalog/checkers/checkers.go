// Package checkers is the diagnostics setting, as the settings' parser writes
// it and as the agent and the shell read it. It is data only.
package checkers

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/sdk/wire"
)

// Key is the setting's name.
const Key = "diagnostics"

// The limits on one checker's time around an edit, in seconds.
const (
	DefaultTimeout = 30
	MaxTimeout     = 300
)

// FilesWord stands for the files to check, as a word of a command.
const FilesWord = "{files}"

// Setting is one layer's value. What it leaves out comes from the layer below.
type Setting struct {
	AfterEdits *bool               `json:"after_edits,omitempty"`
	Timeout    int                 `json:"timeout,omitempty"`
	Languages  map[string]Language `json:"languages,omitempty"`
}

// Language says which files a checker is for, and where it runs.
type Language struct {
	Off bool `json:"off,omitempty"`
	// Extensions are in lower case, with their dots.
	Extensions []string `json:"extensions,omitempty"`
	// Roots are the names of the files that mark a project's folder.
	Roots []string `json:"roots,omitempty"`
	// Command is nil for the built-in checker.
	Command []string `json:"command,omitempty"`
}

// BuiltIn returns the languages that need no setting.
func BuiltIn() map[string]Language {
	return map[string]Language{
		"go":         {Extensions: []string{".go"}, Roots: []string{"go.mod"}},
		"typescript": {Extensions: []string{".ts", ".tsx", ".mts", ".cts"}, Roots: []string{"tsconfig.json"}},
		"python":     {Extensions: []string{".py", ".pyi"}, Roots: []string{"pyproject.toml", "setup.py", "setup.cfg", "ruff.toml", "requirements.txt"}},
		"rust":       {Extensions: []string{".rs"}, Roots: []string{"Cargo.toml"}},
	}
}

// InForce stacks the layers on the built-in languages. All of the result is set, and no language in it is Off.
func InForce(given wire.Settings) Setting {
	all := Setting{new(true), DefaultTimeout, BuiltIn()}
	for _, set := range given[Key] {
		var layer Setting
		_ = json.Unmarshal(set.Value, &layer) // the parser checked it
		all.AfterEdits, all.Timeout = cmp.Or(layer.AfterEdits, all.AfterEdits), cmp.Or(layer.Timeout, all.Timeout)
		for name, l := range layer.Languages {
			below := all.Languages[name]
			all.Languages[name] = Language{l.Off, or(l.Extensions, below.Extensions), or(l.Roots, below.Roots), or(l.Command, below.Command)}
		}
	}
	maps.DeleteFunc(all.Languages, func(_ string, l Language) bool { return l.Off })
	return all
}

func or(first, second []string) []string {
	if len(first) > 0 {
		return first
	}
	return second
}

// Covers reports whether a file is in the language, or marks a project of it.
func (l Language) Covers(path string) bool {
	return slices.Contains(l.Extensions, strings.ToLower(filepath.Ext(path))) || slices.Contains(l.Roots, filepath.Base(path))
}

// AfterEdit reports whether an edit to this file calls for a check. s is from InForce.
func (s Setting) AfterEdit(path string) bool {
	return *s.AfterEdits && slices.ContainsFunc(slices.Collect(maps.Values(s.Languages)), func(l Language) bool { return l.Covers(path) })
}
