// Package scope keeps a file tool to the paths that it was granted, also where
// the kernel does not. It trusts the wire.Scope from the supervisor. It trusts
// neither the path that a model gives nor anything on disk, which may change
// at any moment.
package scope

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"bulkhead/sandbox"
	"bulkhead/workers/sdk/wire"
)

const separator = string(filepath.Separator)

// Scope is a grant, with the rules for keeping to it.
type Scope wire.Scope

// Hides reports whether a path, absolute and free of links, is hidden.
func (s Scope) Hides(path string) bool { return anyContainsFold(s.Hidden, path) }

// Show names a path for the model: relative inside the workspace, and on one line.
func (s Scope) Show(path string) string {
	if rel, ok := Within(s.Workspace, path); ok {
		path = filepath.ToSlash(rel)
	}
	return Quote(path)
}

// Quote returns a name as it is, or quoted if it would not print as one line of text.
func Quote(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		return strconv.Quote(name)
	}
	return name
}

// Within returns path relative to folder, if it is that folder or inside it.
func Within(folder, path string) (string, bool) {
	if folder == "" {
		return "", false
	}
	if path == folder {
		return ".", true
	}
	return strings.CutPrefix(path, strings.TrimSuffix(folder, separator)+separator)
}

// IsGit reports whether some file system would take name for ".git": in any
// letter case, with the characters that HFS+ ignores, or as NTFS shortens it.
func IsGit(name string) bool {
	if name == "" || name[0] < utf8.RuneSelf && !strings.ContainsRune(".gG", rune(name[0])) {
		return false
	}
	name, _, _ = strings.Cut(name, ":")
	name = strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, name)
	name = strings.TrimRight(name, ". ")
	return strings.EqualFold(name, ".git") || strings.EqualFold(name, "git~1")
}

// mayWrite judges a path that is absolute and free of links.
func (s Scope) mayWrite(path string, throughGit bool) error {
	switch {
	case throughGit || slices.ContainsFunc(strings.Split(path, separator), IsGit):
		return fmt.Errorf("cannot write %s: .git is protected\nThe user's git runs what .git names, so file tools never change it, and no flag lifts this. Use git commands.", s.Show(path))
	case anyContainsFold(s.Protected, path):
		return fmt.Errorf("cannot write %s: the path is protected\nPrograms outside the sandbox trust it, so no tool changes it, and no flag lifts this.", s.Show(path))
	case !sandbox.Within(path, s.Write...):
		return s.outside(writing, path)
	}
	return nil
}

// access is what a path is wanted for.
type access string

const (
	reading access = "read"
	writing access = "write"
)

// outside is worded from the path alone, so it tells nothing of what is there.
func (s Scope) outside(want access, path string) error {
	hint := ""
	if want == writing {
		hint = " (for a new file, name its folder)"
	}
	return fmt.Errorf("cannot %[1]s %[2]s: %[5]w that this session may %[1]s\nThe user can allow it by starting Bulkhead with --allow-%[1]s %[3]s%[4]s\nThe model can ask with request_access.",
		want, Quote(path), ShellWord(Quote(path)), hint, ErrOutside)
}

func (s Scope) hidden(want access, path string) error {
	if slices.ContainsFunc(strings.Split(filepath.FromSlash(s.Show(path)), separator), IsGit) {
		return fmt.Errorf("cannot %s %s: the path is hidden\nA git folder may hold tokens, so file tools never see it. Use git commands.", want, s.Show(path))
	}
	if _, ours := Within(s.Workspace, path); !ours {
		return fmt.Errorf("cannot %s %s: the path is hidden\nIt holds keys or Bulkhead's own files, and no flag shows it.", want, s.Show(path))
	}
	return fmt.Errorf("cannot %s %s: the path is hidden\nFile tools never see a hidden file. --allow-env %s shows it to commands only, with its values redacted.\n"+
		"The model can ask for that with request_access.", want, s.Show(path), s.FileWord(path))
}

// FileWord names a hidden file for --allow-env, which takes a name with no dot or slash for a variable's.
func (s Scope) FileWord(path string) string {
	name := s.Show(path)
	if !strings.ContainsAny(name, "./") {
		name = "./" + name
	}
	return ShellWord(name)
}

// ShellWord makes a path safe to paste into a command line.
func ShellWord(path string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("._-+:@/"+separator, r)
	}
	if strings.TrimFunc(path, plain) == "" {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}

// anyContainsFold ignores letter case, as the file system may. It is for rules that take away.
func anyContainsFold(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool {
		rest := path
		for name := range strings.SplitSeq(strings.TrimSuffix(folder, separator), separator) {
			var first string
			if first, rest, _ = strings.Cut(rest, separator); !strings.EqualFold(first, name) {
				return false
			}
		}
		return true
	})
}
