package show

import (
	"fmt"
	"strings"
	"time"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// maxChanged is how many ordinary changes are shown. All that are flagged or left are.
const maxChanged = 30

// Changes sums up a turn. It is empty for nil.
func (s Style) Changes(changes *api.Changes) string {
	switch {
	case changes == nil:
		return ""
	case changes.Total == 0:
		return s.changeNotes(*changes)
	}
	hint := s.Where.In(" (`bulkhead undo` takes this turn back)")
	if s.PodEnds {
		hint = " in the pod"
	} else if changes.Worktree {
		hint = " in the worktree (/undo, in this session, takes this turn back)"
	}
	out := s.paint(strong, Count(changes.Total, "change")) + s.paint(quiet, Line(hint)) + "\n" + s.changed(*changes, "undo leaves it")
	title := s.paint(strong+";"+caution, "! Review these first. They can run by themselves later, outside the sandbox:") + "\n"
	for _, f := range changes.Files {
		if f.Runs != "" {
			out += title + "  " + s.paint(caution, Line(f.Path)) + ": " + Line(f.Runs) + "\n"
			title = ""
		}
	}
	return out + s.changeNotes(*changes)
}

func (s Style) changed(changes api.Changes, left string) string {
	var out strings.Builder
	shown, ordinary := 0, 0
	for _, f := range changes.Files {
		if f.Runs == "" && f.Left == "" {
			if ordinary++; ordinary > maxChanged {
				continue
			}
		}
		shown++
		fmt.Fprintf(&out, "  %-7s %s", Line(f.Action), Line(f.Path))
		if f.Added+f.Removed > 0 {
			out.WriteString("  " + s.paint(good, fmt.Sprintf("+%d", f.Added)) + " " + s.paint(bad, fmt.Sprintf("-%d", f.Removed)))
		}
		if f.Detail != "" {
			out.WriteString("  " + s.paint(quiet, "("+Line(f.Detail)+")"))
		}
		if f.Left != "" {
			out.WriteString("  " + s.paint(caution, left+": "+Line(f.Left)))
		}
		out.WriteString("\n")
	}
	if changes.Total > shown {
		fmt.Fprintf(&out, "  and %d more\n", changes.Total-shown)
	}
	return out.String()
}

func (s Style) changeNotes(changes api.Changes) (out string) {
	for _, note := range changes.Notes {
		out += s.paint(caution, Line(note)) + "\n"
	}
	return out
}

// Undo says what an undo did, or with dryRun would do.
func (s Style) Undo(report api.UndoReport, dryRun bool) (out string) {
	for _, c := range report.Checkpoints {
		verb := choose(dryRun, "Would go back to", choose(report.Unfinished, "Went partly back to", "Went back to"))
		out += s.paint(strong, fmt.Sprintf("%s before %s %d", verb, Line(c.Kind), c.ID)) + ": " + Clip(Line(c.Title), 60) + "\n"
	}
	changes := report.Changes
	changes.Files = nil
	for _, f := range report.Changes.Files {
		if f.Action = map[string]string{"added": "restore", "changed": "revert", "deleted": "remove"}[f.Action]; f.Left != "" {
			f = relayed.FileChange{Path: f.Path, Action: "leave", Left: f.Left}
		}
		changes.Files = append(changes.Files, f)
	}
	if changes.Total == 0 {
		out += "  No file needs to change.\n"
	}
	return out + s.changed(changes, "because") + s.changeNotes(changes)
}

// Checkpoints lists a workspace's history.
func (s Style) Checkpoints(all []relayed.Checkpoint) (out string) {
	if len(all) == 0 {
		return "This workspace has no checkpoints.\n"
	}
	for _, c := range all {
		out += fmt.Sprintf("%4d  %s  %-4s  %-7s  %11s  %s\n", c.ID, time.Unix(c.Time, 0).Format("2006-01-02 15:04"),
			Line(c.Kind), Line(c.State), Count(c.Files, "change"), Clip(Line(c.Title), 60))
	}
	return out
}

// Diff shows changes with their hunks, in unified form.
func (s Style) Diff(changes api.Changes) string {
	var out strings.Builder
	for _, f := range changes.Files {
		path := Line(f.Path)
		if len(f.Hunks) > 0 {
			out.WriteString(s.paint(strong, "--- "+choose(f.Action == "added", "/dev/null", "a/"+path)) + "\n")
			out.WriteString(s.paint(strong, "+++ "+choose(f.Action == "deleted", "/dev/null", "b/"+path)) + "\n")
		}
		for line := range strings.Lines(strings.Join(f.Hunks, "")) {
			out.WriteString(s.paint(map[byte]string{'+': good, '-': bad, '@': accent}[line[0]], Exact(strings.TrimSuffix(line, "\n"))) + "\n")
		}
		if len(f.Hunks) == 0 || f.Detail != "" {
			out.WriteString(s.Note(joinSet(": ", f.Action+" "+f.Path, f.Detail)))
		}
	}
	if more := changes.Total - len(changes.Files); more > 0 {
		out.WriteString(s.Note(fmt.Sprintf("and %d more; name a path to see it", more)))
	}
	return out.String()
}
