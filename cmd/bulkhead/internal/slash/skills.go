package slash

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/workers/catalog/relayed"
)

// WithSkills adds a command for each skill whose name is free.
func (t Table) WithSkills(skills []relayed.Entry) Table {
	for _, skill := range skills {
		name := strings.ToLower(skill.Name)
		if _, taken := t.find(name); taken || !validName(name) {
			continue
		}
		t = append(t, Command{Name: name, Args: "[TASK]", Summary: skill.Description, Origin: Skill, anytime: true,
			run: func(_ context.Context, s Surface, task string) error {
				s.Prompt(skillPrompt(skill.Name, task))
				return nil
			}})
	}
	return t
}

// skillPrompt leaves the loading to the model, so that it passes the gate as any call does.
func skillPrompt(name, task string) string {
	return strings.TrimSpace(fmt.Sprintf("Load the skill %q with the skill tool, and follow it.\n\n%s", name, task))
}

func listSkills(ctx context.Context, s Surface) ([]relayed.Entry, error) {
	library, err := consult[relayed.Briefing](ctx, s, relayed.ServiceLibrary, struct{}{})
	return library.Skills, err
}

func skills(ctx context.Context, s Surface, args string) error {
	all, err := listSkills(ctx, s)
	if err != nil {
		return err
	}
	if name, task := firstWord(args); name != "" {
		at := slices.IndexFunc(all, func(skill relayed.Entry) bool { return strings.EqualFold(skill.Name, name) })
		if at < 0 {
			return fmt.Errorf("there is no skill named %.64q\n/skills lists them.", name)
		}
		s.Prompt(skillPrompt(all[at].Name, task))
		return nil
	}
	var rows [][2]string
	for _, skill := range all {
		rows = append(rows, [2]string{skill.Name, "(" + skill.Origin + ") " + show.Clip(show.Line(skill.Description), 200)})
	}
	s.Say(strings.TrimSpace(columns(rows) + "\n/NAME [TASK] uses a skill. Add your own as .agents/skills/NAME/SKILL.md, here or in your home folder."))
	return nil
}
