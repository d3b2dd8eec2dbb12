package survey

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"bulkhead/sandbox"
)

// maxLibraryLinks bounds the links of one folder of ~/.agents, each of which is a mount.
const maxLibraryLinks = 100

// library finds the user's own skills, roles and hooks. A folder that is there but may not be shown, or is named in another letter case, gets an empty entry.
func (s *finder) library() {
	s.facts.Library = map[string]string{}
	for _, kind := range []string{"skills", "roles", "hooks"} {
		named := s.inHome(filepath.Join(".agents", kind))
		if !isDir(named) {
			beside, _ := os.ReadDir(filepath.Dir(named))
			for _, entry := range beside {
				if entry.Name() != kind && strings.EqualFold(entry.Name(), kind) {
					s.facts.Library[entry.Name()] = ""
				}
			}
			continue
		}
		real := s.shelved(named)
		s.facts.Library[kind] = real
		entries, _ := os.ReadDir(real) // the worker reports one that cannot be listed
		links := 0
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink == 0 || links == maxLibraryLinks || !belongs(kind, filepath.Join(real, entry.Name())) {
				continue
			}
			if target := s.shelved(filepath.Join(real, entry.Name())); target != "" {
				s.facts.Library[kind+"/"+entry.Name()] = target
				links++
			}
		}
	}
}

// shelved is where a path leads, unless a worker could have chosen that, it holds more than a library would,
// or it is a link to what the administrator's policy does not let tools read.
func (s *finder) shelved(path string) string {
	real, err := Resolve(path, s.writable)
	if err != nil || s.tooWide(real) || !sandbox.Within(real, s.facts.Workspace) && !sandbox.Within(real, s.facts.AllowWrite...) && s.reach(path) == "" {
		return ""
	}
	var walls sandbox.Cap
	_ = json.Unmarshal([]byte(s.query.Options[sandbox.CapOption]), &walls) // HoldToCap refuses one that cannot be read
	if real != path && walls.Check(real, false) != nil {
		return ""
	}
	return real
}

// belongs reports whether a link leads to a thing of its folder's kind. The folder may be a stranger's repository.
func belongs(kind, link string) bool {
	target, _ := filepath.EvalSymlinks(link)
	info, err := os.Stat(target)
	switch {
	case err != nil:
		return false
	case kind == "skills":
		_, exact := os.Lstat(filepath.Join(target, "SKILL.md"))
		_, lower := os.Lstat(filepath.Join(target, "skill.md"))
		return exact == nil || lower == nil
	case kind == "roles":
		return info.Mode().IsRegular() && strings.EqualFold(filepath.Ext(target), ".md")
	}
	return info.Mode().IsRegular() && info.Mode()&0o100 != 0
}
