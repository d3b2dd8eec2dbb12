package library

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/files"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// The bounds of a briefing, which goes with every request to the model.
const (
	maxEntries = 150
	// maxDescription is the format's, in characters. Those of one list share maxDescriptions.
	maxDescription, maxDescriptions = 1024, 24_000
	maxWarnings                     = 10
)

// Listing is the inspector's service that lists the skills and roles for the user.
func Listing() sdk.Tool {
	return sdk.NewService(relayed.ServiceLibrary, func(ctx context.Context, call sdk.Call, _ struct{}) (relayed.Briefing, error) {
		r := reader{granted: scope.Scope(call.Scope)}
		return r.briefing(ctx, r.skills(ctx)), nil
	})
}

// Brief adds the skills and roles to what a session starts with.
func Brief(ctx context.Context, granted scope.Scope, found *wire.Project) (err error) {
	r := reader{granted: granted}
	found.Briefing, err = json.Marshal(r.briefing(ctx, offered(r.skills(ctx))))
	if extra := len(r.warnings) - maxWarnings; extra > 0 {
		r.warnings = append(r.warnings[:maxWarnings], fmt.Sprintf("there are %d more warnings of skills and roles", extra))
	}
	found.Warnings, found.Linked = append(found.Warnings, r.warnings...), found.Linked || r.linked
	return err
}

func (r *reader) briefing(ctx context.Context, skills map[string]skill) relayed.Briefing {
	for _, kind := range []string{skillShelf, roleShelf, "hooks"} {
		if real, named := r.granted.Library[kind]; named && real == "" {
			r.warnings = append(r.warnings, fmt.Sprintf("~/.agents/%s was left out: it is a link that is not followed\n"+
				"Link it to a folder that holds only %[1]s, by no link that a tool could have made, and within the paths of any administrator's policy.", kind))
		}
	}
	roles, err := r.roles(ctx)
	r.warnOfCase()
	if err != nil {
		r.warnings = append(r.warnings, fmt.Sprintf("no role but %s can be used: %s", fixedRole, cause(item{}, err)))
		roles = map[string]item{fixedRole: roles[fixedRole]}
	}
	return relayed.Briefing{Skills: r.fit(skillShelf, skillEntries(skills)), Roles: r.fit(roleShelf, r.roleEntries(roles))}
}

// warnOfCase names the shelves in another letter case, which on another system would be read.
func (r *reader) warnOfCase() {
	warn := func(saved string) {
		r.warnings = append(r.warnings, saved+" was left out: its name must be in small letters")
	}
	for _, name := range slices.Sorted(maps.Keys(r.granted.Library)) {
		if r.granted.Library[name] == "" && name != strings.ToLower(name) {
			warn("~/.agents/" + name)
		}
	}
	for _, kind := range r.absent {
		if saved := files.InAnotherCase(r.granted, ".agents/"+kind); saved != "" {
			warn(saved)
		}
	}
}

// fit keeps a list within its bounds: it shortens the longest descriptions, and then drops the user's entries before the project's.
func (r *reader) fit(kind string, entries []relayed.Entry) []relayed.Entry {
	if len(entries) > maxEntries {
		r.warnings = append(r.warnings, fmt.Sprintf("the model is told of only %d of the %d %s; the others work if you name them", maxEntries, len(entries), kind))
		order := []string{builtIn, project, user}
		slices.SortStableFunc(entries, func(a, b relayed.Entry) int {
			return cmp.Compare(slices.Index(order, a.Origin), slices.Index(order, b.Origin))
		})
		entries = entries[:maxEntries]
	}
	lengths := make([]int, len(entries))
	for i, entry := range entries {
		lengths[i] = min(len([]rune(entry.Description)), maxDescription)
	}
	slices.Sort(lengths)
	left, limit := maxDescriptions, 0
	for i, length := range lengths {
		limit = min(length, left/(len(lengths)-i))
		if left -= limit; limit < length {
			break
		}
	}
	for i, entry := range entries {
		if runes := []rune(entry.Description); len(runes) > limit {
			entries[i].Description = string(runes[:limit-1]) + "…"
		}
	}
	return entries
}

func names(entries []relayed.Entry) string {
	var all []string
	for _, entry := range entries[:min(len(entries), maxEntries)] {
		all = append(all, entry.Name)
	}
	return strings.Join(all, ", ")
}
