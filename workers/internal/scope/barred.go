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
				return fmt.Errorf("cannot read %s: the rule %s%s covers it", s.Show(path), rule, s.Managed[rule.String()])
			}
		}
		return nil
	}
}

// Whose returns what gives the words that name the administrator's policy, for a path that is barred by
// a rule of the policy for one of these tools. For any other path it gives nothing.
func (s Scope) Whose(tools ...string) func(path string) string {
	var from string
	managed := Scope{Workspace: s.Workspace, Origin: s.Origin}
	for _, pattern := range s.Barred {
		for _, tool := range tools {
			if words := s.Managed[policy.Rule{Tool: tool, Pattern: pattern}.String()]; words != "" {
				from, managed.Barred = words, append(managed.Barred, pattern)
			}
		}
	}
	bars := managed.Bars()
	return func(path string) string {
		if bars(path) == nil {
			return ""
		}
		return from
	}
}

// ByPolicy follows "may not be read" where it is the administrator's policy that says so.
func (s Scope) ByPolicy(path string) string {
	if from := s.Whose("read")(path); from != "" {
		return " under a rule" + from
	}
	return ""
}
