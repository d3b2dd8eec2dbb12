package slash

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

func askUndo(ctx context.Context, s Surface, r api.Undo) (api.UndoReport, error) {
	event, err := s.Request(ctx, api.Request{Undo: &r}, api.EventUndo)
	if err != nil {
		if before, after, found := strings.Cut(err.Error(), "`bulkhead undo --list`"); found {
			err = errors.New(before + "/checkpoints" + after)
		}
		return api.UndoReport{}, err
	}
	return *event.Undo, nil
}

// subject reads a checkpoint's number, or else a path.
func subject(args string) (checkpoint int, path string) {
	if n, err := strconv.Atoi(args); err == nil && n > 0 {
		return n, ""
	}
	return 0, pathArg(args)
}

func checkpoints(ctx context.Context, s Surface, _ string) error {
	report, err := askUndo(ctx, s, api.Undo{List: true})
	if err != nil {
		return err
	}
	text := show.Style{}.Checkpoints(report.Checkpoints)
	if len(report.Checkpoints) > 0 {
		text += "/diff N reviews one, and /undo N takes it back."
	}
	s.Say(strings.TrimRight(text, "\n"))
	return nil
}

func undo(ctx context.Context, s Surface, args string) error {
	var r api.Undo
	r.Checkpoint, r.Edit = subject(args)
	return takeBack(ctx, s, r)
}

func redo(ctx context.Context, s Surface, _ string) error {
	return takeBack(ctx, s, api.Undo{Redo: true})
}

func takeBack(ctx context.Context, s Surface, r api.Undo) error {
	say := func(report api.UndoReport) {
		heading := ""
		if len(r.Files) > 0 || r.Edit != "" {
			// The usual heading speaks of the whole step.
			heading, report.Checkpoints = map[bool]string{true: "Would take back:\n", false: "Took back:\n"}[r.DryRun], nil
		}
		s.Say(heading + strings.TrimRight(show.Style{}.Undo(report, r.DryRun), "\n"))
	}
	r.DryRun = true
	planned, err := askUndo(ctx, s, r)
	if err != nil {
		return err
	}
	if planned.Conflicts > 0 {
		say(planned)
		picked, err := s.Pick(ctx, count(planned.Conflicts, "file")+" changed since then. Overwrite the later edits?", []Choice{
			{Key: 'n', Label: "No, do nothing"},
			{Key: 'k', Label: "Keep them, and take back the rest"},
			{Key: 'y', Label: "Yes", Detail: "they are saved first"},
		})
		if err != nil || picked == 0 {
			s.Say("Nothing was changed.")
			return err
		}
		r.Keep, r.Force = picked == 1, picked == 2
		// The answer is for the step that was shown, even if another session has added one since.
		if r.Edit == "" && len(planned.Checkpoints) > 0 {
			r.Checkpoint = planned.Checkpoints[0].ID
		}
	}
	r.DryRun = false
	report, err := askUndo(ctx, s, r)
	if err != nil {
		return err
	}
	if say(report); report.Unfinished {
		return errors.New("not everything was put back")
	}
	return nil
}

// A part is what one answer of a review is about: a hunk, or with a negative one the whole file.
type part struct {
	file relayed.FileChange
	hunk int
}

func (p part) say(s Surface) {
	f := p.file
	var remarks []string
	if p.hunk < 0 || p.hunk == 0 && f.Detail != "" {
		remarks = append(remarks, strings.TrimSuffix(f.Action+" "+f.Path+": "+f.Detail, ": "))
	}
	if p.hunk <= 0 && f.Runs != "" {
		remarks = append(remarks, "! "+f.Path+" can run by itself later, outside the sandbox: "+f.Runs)
	}
	if len(remarks) > 0 {
		s.Say(strings.Join(remarks, "\n"))
	}
	if p.hunk < 0 {
		return
	}
	before, after := "a/"+f.Path, "b/"+f.Path
	switch f.Action {
	case "added":
		before = "/dev/null"
	case "deleted":
		after = "/dev/null"
	}
	s.SayDiff("--- " + before + "\n+++ " + after + "\n" + f.Hunks[p.hunk])
}

func review(ctx context.Context, s Surface, args string) error {
	checkpoint, path := subject(args)
	r := api.Undo{Diff: true, Checkpoint: checkpoint}
	if path != "" {
		r.Files = map[string][]int{path: nil}
	}
	report, err := askUndo(ctx, s, r)
	if err != nil {
		if strings.HasPrefix(err.Error(), "there is nothing to undo") {
			err = errors.New("no turn's changes are left to review")
		}
		return err
	}
	step := report.Checkpoints[0]
	s.Say(fmt.Sprintf("%s in %s %d: %s", count(report.Changes.Total, "change"), step.Kind, step.ID, show.Clip(show.Line(step.Title), 60)))
	var parts []part
	for _, f := range report.Changes.Files {
		if f.Left != "" {
			s.Say(f.Action + " " + f.Path + " cannot be reverted: " + f.Left)
			continue
		} else if len(f.Hunks) == 0 {
			parts = append(parts, part{f, -1})
		}
		for hunk := range f.Hunks {
			parts = append(parts, part{f, hunk})
		}
	}
	if more := report.Changes.Total - len(report.Changes.Files); more > 0 {
		s.Say(fmt.Sprintf("%d more are left out. /diff PATH shows those of a file or folder.", more))
	}
	reverted, err := choose(ctx, s, parts)
	if err != nil || len(reverted) == 0 {
		s.Say("Nothing was reverted.")
		return err
	}
	return takeBack(ctx, s, api.Undo{Checkpoint: step.ID, Files: reverted})
}

// choose asks about each part, and returns those to revert in the form of Undo.Files.
func choose(ctx context.Context, s Surface, parts []part) (map[string][]int, error) {
	choices := []Choice{
		{Key: 'k', Label: "Keep"}, {Key: 'r', Label: "Revert"}, {Key: 'f', Label: "Revert the whole file"},
		{Key: 's', Label: "Show the rest, and keep it"}, {Key: 'a', Label: "Keep all the rest"},
	}
	reverted := map[string][]int{}
	for i, p := range parts {
		path := p.file.Path
		if hunks, seen := reverted[path]; seen && hunks == nil {
			continue
		}
		p.say(s)
		title := fmt.Sprintf("%s (%d of %d)", path, i+1, len(parts))
		if strings.HasSuffix(path, "/") {
			title += ", with all that changed in it"
		}
		picked, err := s.Pick(ctx, title, choices)
		if err != nil {
			return nil, err
		}
		switch key := choices[picked].Key; {
		case key == 'f', key == 'r' && p.hunk < 0:
			reverted[path] = nil
		case key == 'r':
			reverted[path] = append(reverted[path], p.hunk)
		case key == 's':
			for _, rest := range parts[i+1:] {
				rest.say(s)
			}
			return reverted, nil
		case key == 'a':
			return reverted, nil
		}
	}
	return reverted, nil
}
