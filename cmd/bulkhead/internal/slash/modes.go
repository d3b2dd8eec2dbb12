package slash

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/policy"
	"bulkhead/supervisor/api"
)

// modes is in the order of NextMode.
func modes() []Choice {
	return []Choice{
		{Label: string(policy.ModeAgent), Detail: "the model works, as far as the profile allows"},
		{Label: string(policy.ModePlan), Detail: "nothing is changed or run until you approve a plan"},
		{Label: string(policy.ModeChat), Detail: "the model reads and answers, and nothing is changed or run"},
	}
}

func modeIndex(name string) int {
	return slices.IndexFunc(modes(), func(c Choice) bool { return strings.EqualFold(c.Label, name) })
}

// NextMode is the mode after this one, for a key that cycles through them.
func NextMode(mode string) string {
	all := modes()
	return all[(max(0, modeIndex(mode))+1)%len(all)].Label
}

func mode(ctx context.Context, s Surface, name string) error {
	if name == "" {
		// The one in use comes first, so that a stray Enter changes nothing.
		all, at := modes(), max(0, modeIndex(s.State().Session.Mode))
		choices := slices.Concat(all[at:], all[:at])
		choices[0].Detail += " (in use)"
		picked, err := s.Pick(ctx, "Which mode?", choices)
		if err != nil {
			return err
		}
		name = choices[picked].Label
	}
	at := modeIndex(name)
	if at < 0 {
		return fmt.Errorf("there is no mode named %.40q\nUse chat, plan or agent.", name)
	}
	chosen := modes()[at]
	_, err := s.Request(ctx, api.Request{Mode: chosen.Label}, api.EventMode)
	if err == nil {
		s.Say("The mode is " + chosen.Label + ": " + chosen.Detail + ".")
	}
	return err
}

func plan(ctx context.Context, s Surface, task string) error {
	session, onlyShow := s.State().Session, strings.EqualFold(task, "show")
	if !onlyShow {
		if err := mode(ctx, s, string(policy.ModePlan)); err != nil {
			return err
		} else if task != "" {
			s.Prompt(task)
			return nil
		}
	}
	switch saved, file, err := history.Plan(session.ID); {
	case err != nil:
		return fmt.Errorf("cannot read the saved plan: %w", err)
	case saved != "":
		s.SayMarkdown(saved)
		s.Say("This plan is saved in " + file)
	case onlyShow:
		s.Say("This session has no plan yet. /plan TASK asks for one.")
	}
	return nil
}

func tasks(_ context.Context, s Surface, _ string) error {
	board := s.State().Board
	text := show.Style{}.Tasks(show.Tasks(nil, board.Tasks))
	if text == "" {
		text = "There are no tasks.\n"
	}
	if len(board.Notes) > 0 {
		text += "Notes\n"
	}
	for _, note := range board.Notes {
		text += "  - " + show.By(api.Call{Agent: note.Agent}) + strings.Join(strings.Fields(note.Text), " ") + "\n"
	}
	s.Say(strings.TrimSpace(text))
	return nil
}
