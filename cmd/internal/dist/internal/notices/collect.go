// Package notices finds the licences of all that a program links, refuses those that
// do not suit Apache-2.0, and writes the notices that go with a release.
package notices

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Package is a linked package, as `go list -json` gives it.
type Package struct {
	ImportPath, Dir string
	EmbedFiles      []string
	// Module is nil for the standard library.
	Module *Module
}

// Module is the module of a Package.
type Module struct {
	Path, Version, Dir string
	Main               bool
	Replace            *Module
}

// Standard is the name of the Work that is Go's runtime and standard library.
const Standard = "std"

// Work is something of other people's in a program.
type Work struct {
	// Name is a module's path, Standard, or the name of some data.
	Name    string
	Version string
	// Source says where to get it.
	Source string
	// Data is set for what is not code.
	Data bool
	// Licences are SPDX identifiers. Each applies to some part.
	Licences []string

	texts []text
}

// text is a licence or a notice, with its path inside the work.
type text struct{ name, content string }

var (
	licenceName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|copyright)([._-].*)?$`)
	noticeName  = regexp.MustCompile(`(?i)^(notice|patents)(\.txt|\.md)?$`)
)

// Collect returns the works in one program, by name. toolchain has the folder and the version of Go.
func Collect(toolchain Module, packages []Package) ([]Work, error) {
	toolchain.Path = Standard
	modules, folders := map[string]Module{Standard: toolchain}, map[string][]string{Standard: {"."}}
	var works []Work
	var problems []error
	for _, p := range packages {
		m := *cmp.Or(p.Module, &toolchain)
		dir, err := filepath.Rel(m.Dir, p.Dir)
		if err != nil || !filepath.IsLocal(dir) || m.Replace != nil {
			return nil, fmt.Errorf("%s is vendored or replaced, so its notice could not name its source", p.ImportPath)
		}
		data, err := embeddedIn(p)
		works, problems = append(works, data...), append(problems, err)
		if m.Main {
			continue
		}
		// A licence covers the folders below it, and a module may have others further down.
		modules[m.Path] = m
		for dir = filepath.ToSlash(dir); !slices.Contains(folders[m.Path], dir); dir = path.Dir(dir) {
			folders[m.Path] = append(folders[m.Path], dir)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(modules)) {
		work, err := moduleWork(modules[name], slices.Sorted(slices.Values(folders[name])))
		works, problems = append(works, work), append(problems, err)
	}
	slices.SortFunc(works, byName)
	return works, errors.Join(problems...)
}

func byName(a, b Work) int { return strings.Compare(a.Name, b.Name) }

func moduleWork(m Module, folders []string) (Work, error) {
	work := Work{Name: m.Path, Version: m.Version, Source: "go mod download " + m.Path + "@" + m.Version}
	if m.Path == Standard {
		work.Source = "https://go.dev/dl/"
	}
	covered := false
	for _, folder := range folders {
		texts, err := textsIn(m.Dir, folder)
		if err != nil {
			return work, err
		}
		for _, t := range texts {
			if err := work.add(t); err != nil {
				return work, err
			}
		}
		covered = covered || folder == "." && len(work.Licences) > 0
	}
	if !covered {
		return work, fmt.Errorf("%s %s has no licence text in %s\nNothing allows it to be distributed.", m.Path, m.Version, m.Dir)
	}
	return work, nil
}

// add takes in a text, and the licences that it grants.
func (w *Work) add(t text) error {
	w.texts = append(w.texts, t)
	if !licenceName.MatchString(path.Base(t.name)) {
		return nil
	}
	licences, err := judge(w.Name+"/"+t.name, t.content)
	w.Licences = slices.Compact(slices.Sorted(slices.Values(append(w.Licences, licences...))))
	return err
}

func textsIn(root, folder string) (texts []text, _ error) {
	entries, err := os.ReadDir(filepath.Join(root, folder))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || path.Ext(name) == ".go" || !licenceName.MatchString(name) && !noticeName.MatchString(name) {
			continue
		}
		content, err := os.ReadFile(filepath.Join(root, folder, name))
		if err != nil {
			return nil, err
		}
		plain := strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
		texts = append(texts, text{path.Join(folder, name), strings.Trim(plain, "\n")})
	}
	return texts, nil
}
