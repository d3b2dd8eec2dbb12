// Package rules holds the approvals that a user has widened beyond one call.
// A rule on a tool only decides whether a call asks; the call still runs in its sandbox.
// Saved rules live where no worker can write.
package rules

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/workers/sdk/whole"
)

const version = 1

// Rule allows every call to Tool, or only the exact Command, or those that Pattern covers.
// With no Tool it grants its Access.
type Rule struct {
	Tool    string `json:"tool,omitempty"`
	Command string `json:"command,omitempty"`
	Pattern string `json:"pattern,omitempty"`
	api.Access
}

func (r Rule) String() string {
	switch {
	case r.Host != "":
		return "connections to " + r.Host
	case r.Write != "":
		return "changes to " + r.Write
	case r.Read != "":
		return "reading " + r.Read
	case r.Show != "":
		return "showing " + r.Show + " to commands"
	}
	return r.Allows().String()
}

// Allows is the rule as policy matches it.
func (r Rule) Allows() policy.Rule {
	if r.Command != "" {
		r.Pattern = "=" + r.Command
	}
	return policy.Rule{Verdict: policy.Allow, Tool: r.Tool, Pattern: r.Pattern}
}

type file struct {
	Version int    `json:"version"`
	Allow   []Rule `json:"allow"`
}

// Set is one workspace's rules. It is safe for concurrent use.
type Set struct {
	path string

	mu    sync.Mutex
	rules []Rule
}

// Load reads the rules that are saved in dir.
func Load(dir string) (s *Set, err error) {
	s = &Set{path: filepath.Join(dir, "approvals.json")}
	s.rules, err = s.read()
	return s, err
}

func (s *Set) read() ([]Rule, error) {
	data, err := os.ReadFile(s.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var saved file
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\uFEFF"))))
		decoder.DisallowUnknownFields() // a misspelt "command" would allow every command
		err = decoder.Decode(&saved)
	}
	if err == nil && saved.Version != version {
		err = fmt.Errorf("it has format version %d, and this Bulkhead reads version %d", saved.Version, version)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the saved approvals in %s: %w\nMend that file, or delete it to be asked again.", s.path, err)
	}
	return saved.Allow, nil
}

// Has reports whether exactly this rule is in force.
func (s *Set) Has(rule Rule) bool { return slices.Contains(s.All(), rule) }

// Saved reports whether the rule outlasts this session.
func (s *Set) Saved(rule Rule) bool {
	saved, _ := s.read() // a file that cannot be read keeps nothing
	return slices.Contains(saved, rule)
}

// All lists the rules in force.
func (s *Set) All() []Rule {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.rules)
}

// Add puts a rule in force for this session.
func (s *Set) Add(rule Rule) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rules = append(slices.DeleteFunc(s.rules, func(r Rule) bool { return r == rule }), rule)
}

// Save keeps a rule for later sessions, beside any that others have saved meanwhile.
func (s *Set) Save(rule Rule) error { return s.rewrite(rule, rule) }

// Remove takes a rule out of force, and if saved out of the file too.
func (s *Set) Remove(rule Rule, saved bool) error {
	s.mu.Lock()
	s.rules = slices.DeleteFunc(s.rules, func(r Rule) bool { return r == rule })
	s.mu.Unlock()
	if !saved {
		return nil
	}
	return s.rewrite(rule)
}

func (s *Set) rewrite(without Rule, with ...Rule) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	saved, err := s.read()
	if err != nil {
		return err
	}
	saved = append(slices.DeleteFunc(saved, func(r Rule) bool { return r == without }), with...)
	data, _ := json.MarshalIndent(file{version, saved}, "", "  ") // it is only text and a number
	return cmp.Or(os.MkdirAll(filepath.Dir(s.path), 0o700), whole.WriteFile(s.path, append(data, '\n'), 0o600))
}
