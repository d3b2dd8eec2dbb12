// Package library finds skills and roles: built in, in the user's home folder,
// and in the project. It trusts the supervisor's Scope, and no file. Nothing
// that it reads can grant anything.
package library

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"bulkhead/workers/internal/files"
	"bulkhead/workers/internal/scope"
)

//go:embed builtin
var builtin embed.FS

// The origins, from the weakest to the one that wins.
const (
	builtIn = "built-in"
	user    = "user"
	project = "project"
)

// The shelves are folders of .agents.
const (
	skillShelf = "skills"
	roleShelf  = "roles"
)

const (
	maxFile = 100 << 10
	maxName = 64
	// maxShelf is how many names of one folder are looked at.
	maxShelf = 500
)

// item is a skill's folder or a role's file, not yet read.
type item struct{ origin, path string }

// stem is the name that its place gives it.
func (i item) stem() string {
	return strings.TrimSuffix(asName(filepath.Base(i.path)), ".md")
}

// asName is a name from a file as it is typed: in lower case, and with its accents composed.
func asName(saved string) string { return norm.NFC.String(strings.ToLower(saved)) }

// reader is one look at the library.
type reader struct {
	granted  scope.Scope
	warnings []string
	// linked says that a file was read under another name than its only one.
	linked bool
	// absent has the kinds for which the project has no shelf.
	absent []string
}

// shelf lists one kind from every origin, the weakest first. Its error is of a folder that is there but was not listed whole.
func (r *reader) shelf(ctx context.Context, kind string) (items []item, failed error) {
	own, _ := builtin.ReadDir("builtin/" + kind) // it is embedded
	for _, entry := range own {
		items = append(items, item{builtIn, path.Join("builtin", kind, entry.Name())})
	}
	home := r.granted.Library[kind]
	for _, at := range []item{{user, home}, {project, filepath.Join(r.granted.Workspace, ".agents", kind)}} {
		if at.path == "" || at.origin == project && at.path == home {
			continue
		}
		names, total, err := files.Names(ctx, r.granted, at.path)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, scope.ErrNotFolder) {
			if at.origin == project {
				r.absent = append(r.absent, kind)
			}
			continue
		} else if total > maxShelf {
			names, err = names[:maxShelf], fmt.Errorf("%s has over %d entries", r.granted.Show(at.path), maxShelf)
		}
		failed = errors.Join(failed, err)
		for _, name := range names {
			if !strings.HasPrefix(name, ".") {
				items = append(items, item{at.origin, filepath.Join(at.path, name)})
			}
		}
	}
	return items, failed
}

// target is where an item really is. The launcher has followed the user's links, whose way a sandbox does not show.
func (r *reader) target(kind string, i item) string {
	if real := r.granted.Library[kind+"/"+filepath.Base(i.path)]; i.origin == user && real != "" {
		return real
	}
	return i.path
}

// read returns the front matter and the body of a file.
func (r *reader) read(origin, file string) (document, error) {
	if origin == builtIn {
		content, err := builtin.ReadFile(file)
		if err != nil {
			return document{}, err
		}
		return parse(string(content))
	}
	read, err := files.ReadProse(r.granted, file, maxFile)
	if r.linked = r.linked || read.Linked; err != nil {
		return document{}, err
	} else if read.Warning != "" {
		r.warnings = append(r.warnings, r.granted.Show(file)+": "+read.Warning)
	}
	return parse(read.Text)
}

// leaveOut warns of an item, with the cause and without the hints, which are for a model's own reads.
func (r *reader) leaveOut(what string, i item, err error) {
	r.warnings = append(r.warnings, fmt.Sprintf("the %s %s was left out: %s", what, r.granted.Show(i.path), cause(i, err)))
}

func cause(i item, err error) string {
	if i.origin == user && errors.Is(err, scope.ErrOutside) {
		return "it is a link that is not followed\nLink a skill's whole folder, or a role's file, to a place that no tool can change, and within the paths of any administrator's policy."
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	return first
}

// checkName is wider than the Agent Skills format, and keeps a name to one word.
func checkName(name string) error {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
	}
	if name == "" || len([]rune(name)) > maxName || strings.ContainsFunc(name, odd) {
		return fmt.Errorf("its name must be 1 to %d letters, digits, hyphens, dots or underscores", maxName)
	}
	return nil
}
