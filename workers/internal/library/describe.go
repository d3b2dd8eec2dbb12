package library

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"bulkhead/workers/catalog/hub"
	"bulkhead/workers/sdk/plain"
)

// ErrNoSkill says that a folder has no SKILL.md.
var ErrNoSkill = errors.New("it has no " + skillFile)

// IsSkillFile reports whether a file of this name makes its folder a skill.
func IsSkillFile(name string) bool { return strings.EqualFold(name, skillFile) }

// Describe reads a skill that is not installed yet, as a session would. stem names one that has no name.
func Describe(folder fs.FS, stem string) (hub.Skill, error) {
	entries, err := fs.ReadDir(folder, ".")
	at := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return IsSkillFile(e.Name()) && e.Type().IsRegular() })
	if at < 0 {
		return hub.Skill{}, cmp.Or(err, ErrNoSkill)
	}
	content, err := fs.ReadFile(folder, entries[at].Name())
	if err != nil {
		return hub.Skill{}, err
	} else if len(content) > maxFile {
		return hub.Skill{}, fmt.Errorf("its %s is over the limit of %d KiB", skillFile, maxFile>>10)
	}
	body, _, err := plain.Prose(content)
	if err != nil {
		return hub.Skill{}, err
	}
	doc, err := parse(body)
	if err != nil {
		return hub.Skill{}, err
	}
	s := hub.Skill{Name: asName(doc.text("name")), Compatibility: doc.text("compatibility"), AllowedTools: doc.text("allowed-tools")}
	if checkName(s.Name) != nil {
		s.Name = asName(stem)
	}
	if tools, _ := doc.list("allowed-tools"); s.AllowedTools == "" {
		s.AllowedTools = oneLine(strings.Join(tools, " "))
	}
	_, absent := builtin.ReadDir("builtin/" + skillShelf + "/" + s.Name)
	s.BuiltIn = absent == nil
	s.Description, err = doc.description()
	return s, cmp.Or(err, checkName(s.Name))
}
