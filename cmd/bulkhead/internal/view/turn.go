package view

import (
	"cmp"
	"fmt"

	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

// Done ends a turn: why it stopped, unless it simply finished, what it changed, and what it left unverified.
func (v View) Done(done api.Done) (out []string) {
	switch done.Stop {
	case wire.StopDone:
	case wire.StopInterrupted:
		out = v.row(v.mark(theme.Caution, "■ ", "").Add(theme.Caution, "Interrupted"))
	case wire.StopLimit:
		out = v.Warning(cmp.Or(done.Reason, "the turn reached a limit"))
	default:
		out = v.Error(cmp.Or(done.Reason, "the turn failed"))
	}
	out = append(out, v.changes(done.Changes)...)
	if unverified := show.Unverified(done.Unverified); unverified != "" {
		out = append(out, v.Warning(unverified)...)
	}
	return out
}

// changes sums up what a turn did to the workspace. Files that run by themselves,
// or that undo leaves, are listed however many others there are.
func (v View) changes(changes *api.Changes) (out []string) {
	if changes == nil {
		return nil
	}
	if changes.Total > 0 {
		out = v.hang(v.mark(theme.Accent, "± ", ""),
			text(theme.Strong, show.Count(changes.Total, "change")).Add(theme.Quiet, v.separator()+"/diff to review, /undo to take back"))
	}
	const mostOrdinary = 12
	var flagged []string
	shown, ordinary := 0, 0
	for _, f := range changes.Files {
		if f.Runs != "" {
			flagged = append(flagged, v.hang(text(0, "  "), text(theme.Caution, show.Line(f.Path)).Add(0, ": "+show.Line(f.Runs)))...)
		} else if f.Left == "" {
			if ordinary++; ordinary > mostOrdinary {
				continue
			}
		}
		shown++
		l := text(0, show.Line(f.Path)).Join(v.size(f.Added, f.Removed))
		if f.Detail != "" {
			l = l.Add(theme.Quiet, " ("+show.Line(f.Detail)+")")
		}
		if f.Left != "" {
			l = l.Add(theme.Caution, " undo leaves it: "+show.Line(f.Left))
		}
		out = append(out, v.hang(text(theme.Quiet, fmt.Sprintf("  %-7s ", show.Line(f.Action))), l)...)
	}
	if changes.Total > shown {
		out = append(out, v.row(text(theme.Quiet, fmt.Sprintf("  and %d more", changes.Total-shown)))...)
	}
	if flagged != nil {
		out = append(out, v.Warning("Review these first. They can run by themselves later, outside the sandbox:")...)
		out = append(out, flagged...)
	}
	for _, note := range changes.Notes {
		out = append(out, v.Warning(note)...)
	}
	return out
}

func (v View) size(added, removed int) line {
	switch {
	case added+removed == 0:
		return nil
	case v.Theme.Accessible:
		return text(0, fmt.Sprintf(", %s added, %d removed", show.Count(added, "line"), removed))
	}
	return text(theme.Added, fmt.Sprintf(" +%d", added)).Add(theme.Removed, fmt.Sprintf(" -%d", removed))
}
