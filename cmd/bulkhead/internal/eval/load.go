package eval

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/txtar"

	"bulkhead/workers/sdk/plain"
)

// The shipped scenarios are archives, since go:embed leaves out a folder that has a go.mod.
//
//go:embed scenarios/*.txtar
var archives embed.FS

// Load reads scenarios. Each argument is a scenario's folder, a folder of those, or else the name of a
// shipped one. With no argument it reads all that are shipped. only, if given, has patterns for the names to keep.
func Load(arguments, only []string) (all []Scenario, err error) {
	var used spent
	if len(arguments) == 0 {
		all, err = loadEach(shippedNames(), used.shipped)
	} else {
		all, err = loadEach(arguments, used.named)
	}
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, s := range all {
		if seen[s.Name] {
			return nil, fmt.Errorf("two scenarios are named %q\nA scenario has its folder's name. Rename one, or run them apart.", s.Name)
		}
		seen[s.Name] = true
	}
	return choose(all, only)
}

func loadEach(names []string, load func(string) ([]Scenario, error)) (all []Scenario, _ error) {
	for _, name := range names {
		more, err := load(name)
		if err != nil {
			return nil, err
		}
		all = append(all, more...)
	}
	return all, nil
}

func shippedNames() (names []string) {
	entries, _ := archives.ReadDir("scenarios") // it is embedded
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".txtar"))
	}
	return names
}

func (used *spent) shipped(name string) ([]Scenario, error) {
	archive, err := archives.ReadFile("scenarios/" + name + ".txtar")
	if err != nil {
		return nil, err
	}
	text, _ := plain.Text(archive) // a checkout on Windows may have given it CRLF
	folder, err := txtar.FS(txtar.Parse([]byte(text)))
	if err != nil {
		return nil, err
	}
	return used.scenario(name, name, folder)
}

func (used *spent) named(dir string) ([]Scenario, error) {
	root, err := os.OpenRoot(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist) && slices.Contains(shippedNames(), strings.ToLower(dir)):
		return used.shipped(strings.ToLower(dir))
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is neither a folder nor a shipped scenario\n`bulkhead eval --list` names those.", dir)
	case err != nil:
		return nil, fmt.Errorf("cannot read the scenario: %w\nGive the folder that holds %s.", err, manifestFile)
	}
	defer root.Close()
	if _, err := root.Lstat(manifestFile); err == nil {
		full, err := filepath.Abs(dir)
		if err != nil {
			return nil, err
		}
		return used.scenario(filepath.Base(full), dir, root.FS())
	}
	return used.collection(dir, root)
}

func (used *spent) collection(dir string, root *os.Root) ([]Scenario, error) {
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if _, err := os.Lstat(filepath.Join(dir, entry.Name(), manifestFile)); err == nil {
			names = append(names, entry.Name())
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("neither %s nor a folder in it has a %s\n`bulkhead eval --export DIR` writes examples.", dir, manifestFile)
	}
	return loadEach(names, func(name string) ([]Scenario, error) {
		inner, err := root.OpenRoot(name) // which follows no link out of dir
		if err != nil {
			return nil, fmt.Errorf("cannot use the scenario %s: %w", filepath.Join(dir, name), err)
		}
		defer inner.Close()
		return used.scenario(name, filepath.Join(dir, name), inner.FS())
	})
}

func (used *spent) scenario(name, place string, folder fs.FS) ([]Scenario, error) {
	var s Scenario
	all, err := used.read(folder)
	if err == nil {
		s, err = newScenario(name, all)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot use the scenario %s: %w", place, err)
	}
	return []Scenario{s}, nil
}

func choose(all []Scenario, patterns []string) ([]Scenario, error) {
	matches := func(pattern string, s Scenario) bool {
		matched, _ := path.Match(strings.ToLower(pattern), strings.ToLower(s.Name)) // a bad pattern matches none
		return matched || pattern == s.Name
	}
	for _, pattern := range patterns {
		if !slices.ContainsFunc(all, func(s Scenario) bool { return matches(pattern, s) }) {
			return nil, fmt.Errorf("no scenario's name matches %q\n--list names them.", pattern)
		}
	}
	return slices.DeleteFunc(all, func(s Scenario) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool { return matches(pattern, s) })
	}), nil
}

// Export writes each scenario as a folder in dir. It replaces nothing.
func Export(all []Scenario, dir string) error {
	for _, s := range all {
		if _, err := os.Lstat(filepath.Join(dir, s.Name)); err == nil {
			return fmt.Errorf("%s exists, so nothing was written\nGive another folder.", filepath.Join(dir, s.Name))
		}
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for _, s := range all {
		if err := s.files.write(filepath.Join(dir, s.Name)); err != nil {
			return err
		}
	}
	return nil
}
