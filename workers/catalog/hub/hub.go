// Package hub is what the console asks of the program that fetches skills and
// MCP servers in a sandbox, and what that answers. It is data only.
package hub

import (
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Role is the argument that makes bulkhead-worker that program. A Job follows it, as JSON.
const Role = "hub"

// In the sandbox's workspace, Given is a catalogue that the console has put there, and Out the folder that it takes files from.
const Given, Out = "given", "out"

// MaxDocument is the most bytes of a catalogue, a registry's answer or an Answer.
const MaxDocument = 8 << 20

// Job is one piece of work. Exactly one field is set.
type Job struct {
	// Catalogue is a URL, or Given.
	Catalogue string `json:"catalogue,omitempty"`
	// Fetch puts a skill in Out, and describes it.
	Fetch *Source `json:"fetch,omitempty"`
	// Describe describes the skill that is in Out already. It is the name for one that gives none.
	Describe string   `json:"describe,omitempty"`
	Search   *Query   `json:"search,omitempty"`
	LookUp   *Query   `json:"look_up,omitempty"`
	Install  *Package `json:"install,omitempty"`
}

// Answer is written to standard output. All of it may have been chosen by a server.
type Answer struct {
	Fault   string   `json:"fault,omitempty"`
	Entries []Entry  `json:"entries,omitempty"`
	Skill   *Skill   `json:"skill,omitempty"`
	Servers []Server `json:"servers,omitempty"`
	// More says that a search has further results.
	More      bool       `json:"more,omitempty"`
	Plan      *Plan      `json:"plan,omitempty"`
	Installed *Installed `json:"installed,omitempty"`
}

// Source is where a skill comes from: a repository, or a folder. Catalogues and lock files keep it.
type Source struct {
	Git    string `json:"git,omitempty"`
	Ref    string `json:"ref,omitempty"`
	Path   string `json:"path,omitempty"`
	Folder string `json:"folder,omitempty"`
}

// CatalogueVersion is the version of a catalogue's format.
const CatalogueVersion = 1

// Entry is one skill of a catalogue.
type Entry struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Source
	// SHA256, if set, is the hash that its content must have.
	SHA256 string `json:"sha256,omitempty"`
}

// Skill is what a SKILL.md says, and what fetching it found.
type Skill struct {
	Name, Description, Compatibility, AllowedTools string
	// BuiltIn says that one of Bulkhead's own has this name.
	BuiltIn bool
	Commit  string
	// LeftOut names links and submodules.
	LeftOut []string
}

// Limits bounds a tree of files.
type Limits struct {
	Entries, Depth    int
	FileBytes, Volume int64
}

// SkillLimits holds for one skill.
func SkillLimits() Limits { return Limits{1000, 16, 8 << 20, 32 << 20} }

// PackageLimits holds for an npm package with its dependencies.
func PackageLimits() Limits { return Limits{100_000, 64, 256 << 20, 1 << 30} }

// IsGit reports whether any file system would take a name for git's own folder.
func IsGit(name string) bool {
	name = strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Cf, r) { // HFS+ passes over these
			return -1
		}
		return unicode.ToLower(r)
	}, strings.TrimRight(name, ". "))
	return name == ".git" || name == "git~1"
}

// CheckPath refuses a path, with slashes, that could lead out of a folder, make a repository, or not be shown as it is.
func CheckPath(path string) error {
	odd := func(r rune) bool { return r == '\\' || !unicode.IsGraphic(r) }
	if !utf8.ValidString(path) || !fs.ValidPath(path) || !filepath.IsLocal(path) || path == "." || len(path) > 1024 || strings.ContainsFunc(path, odd) {
		return errors.New("it is not a plain path of at most 1,024 bytes inside its folder")
	}
	for name := range strings.SplitSeq(path, "/") {
		if IsGit(name) {
			return errors.New("it would be part of a git repository's own folder")
		}
	}
	return nil
}

// CheckName refuses what cannot be an installed skill's name, which is also its folder's.
func CheckName(name string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	if CheckPath(name) != nil || utf8.RuneCountInString(name) > 64 || strings.ContainsFunc(name, odd) || strings.Trim(name, ".-") != name || name != strings.ToLower(name) {
		return errors.New("a skill's name is 1 to 64 small letters, digits and underscores, with hyphens or dots only between them")
	}
	return nil
}
