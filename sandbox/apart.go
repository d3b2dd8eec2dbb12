package sandbox

import (
	"path/filepath"
	"slices"
)

// The purposes that only a worker with policy.Apart has.
const (
	ForProgram Purpose = "its program"
	ForHome    Purpose = "its own home"
	// ForDownloads marks a folder that a backend passes over if it is gone, or has become a link.
	ForDownloads Purpose = "the shell's downloads"
)

// IsApart reports whether g is the grant of a worker with policy.Apart.
func IsApart(g Grant) bool {
	return slices.ContainsFunc(g.Mounts, func(m Mount) bool { return m.Purpose == ForHome })
}

// Reach is what the user's settings name for a worker with policy.Named. A
// relative path starts at the workspace, and ~ at the home folder of the worker's machine.
type Reach struct {
	Read, Write []string `json:",omitempty"`
	// Program is the first word of its command, if it has one. Its installation is shown read-only.
	Program string `json:",omitempty"`
	// Script is the file that Program interprets, if it does. It is shown read-only too.
	Script string `json:",omitempty"`
	// Here says that the worker stays on the user's machine, so that no other hears of it.
	Here bool `json:",omitempty"`
}

// NamedFacts is a Reach, resolved.
type NamedFacts struct {
	Read, Write []string `json:",omitempty"`
	// Frozen lists what must stay as it is inside Write: git's folders, and those in which one of Bulkhead's own paths could be made.
	Frozen []string `json:",omitempty"`
	// Installed is the program's installation, less the Secrets inside it.
	Installed, Secrets []string `json:",omitempty"`
	// Path is the worker's PATH, with no folder in it that a worker can write.
	Path  []string `json:",omitempty"`
	Links []Link   `json:",omitempty"`
	// Fault says why the worker cannot start. The rest is then empty.
	Fault string `json:",omitempty"`
}

// ApartFacts is what the workers with policy.Apart or policy.Named need.
type ApartFacts struct {
	// Dir has a folder for each worker with policy.Apart, laid out as its own parent is for the shell. No worker gets either.
	Dir   string
	Named map[string]NamedFacts `json:",omitempty"`
	// Downloads holds the Go modules that the shell fetches, and Env has the go command look there.
	Downloads, Env []string `json:",omitempty"`
	// Written lists the paths that an extension's settings let it write, whether or not it can start now.
	Written []string `json:",omitempty"`
}

// Of is where a worker has its own counterpart of a path among the project's
// private folders, such as Facts.Home. Any other path comes back as it is.
func (a ApartFacts) Of(worker, path string) string {
	project := filepath.Dir(a.Dir)
	if a.Dir == "" || !Within(path, project) {
		return path
	}
	return filepath.Join(a.Dir, worker, path[len(project):])
}

// Home is a worker's private home folder.
func (a ApartFacts) Home(worker string) string { return filepath.Join(a.Dir, worker, "home") }

// Temp is a worker's private temp folder, for where it can have no /tmp of its own.
func (a ApartFacts) Temp(worker string) string { return filepath.Join(a.Dir, worker, "tmp") }
