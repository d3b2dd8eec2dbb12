package scope

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"golang.org/x/text/unicode/norm"

	"bulkhead/policy"
)

// Names spells a path, absolute and free of links, as rules see it: with its accents
// composed, as a person types them, and last as the disk has them.
func (s Scope) Names(path string) []string {
	var composed []string
	names := s.onDisk(path)
	for _, name := range names {
		if !norm.NFC.IsNormalString(name) {
			composed = append(composed, norm.NFC.String(name))
		}
	}
	return append(composed, names...)
}

func (s Scope) onDisk(path string) []string {
	names := []string{filepath.ToSlash(path)}
	rel, ok := Within(s.Workspace, path)
	if ok && s.Origin != "" { // a rule for a file holds for its copy in a worktree
		names = append(names, filepath.ToSlash(filepath.Join(s.Origin, rel)))
	}
	if ok && rel == "." {
		return append(names, "./")
	} else if ok {
		return append(names, "./"+filepath.ToSlash(rel))
	}
	return names
}

// Bars returns what gives the error for a path that a rule keeps from being read, and nil for any other.
func (s Scope) Bars() func(path string) error {
	rules := make([]policy.Rule, len(s.Barred))
	matchers := make([]*regexp.Regexp, len(s.Barred))
	for i, pattern := range s.Barred {
		rules[i] = policy.Rule{Tool: "read", Pattern: pattern}
		matchers[i] = rules[i].Matcher()
	}
	return func(path string) error {
		for i, rule := range rules {
			if rule.Pattern == "" || slices.ContainsFunc(s.Names(path), matchers[i].MatchString) {
				return fmt.Errorf("cannot read %s: the rule %s covers it", s.Show(path), rule)
			}
		}
		return nil
	}
}
