package grants

import (
	"encoding/json"
	"slices"

	"bulkhead/policy"
	"bulkhead/sandbox"
)

// Briefing is as much of the facts as a row's worker needs to be told, in JSON. For most it is nil.
func Briefing(facts sandbox.Facts, row policy.Row, grant sandbox.Grant) (encoded json.RawMessage, err error) {
	switch {
	case row == policy.Warden():
		git := slices.Clone(facts.Git)
		for _, repo := range facts.Repos.List {
			git = append(git, repo.Common) // that of a worktree or a subfolder lies outside the workspace
		}
		return json.Marshal(sandbox.WardenBriefing{Variables: facts.Unset, Git: git, Guarded: facts.Repos.Guarded, Cache: facts.CacheDir, Mounts: facts.Can.Mounts, Masks: facts.Can.Masks})
	case row == policy.Worktrees():
		return json.Marshal(sandbox.GitBriefing{Repos: facts.Repos.List})
	case row == policy.Applier():
		return json.Marshal(sandbox.GitBriefing{Repos: facts.Served(), Mounts: grant.Mounts})
	case row == policy.Shell() || row.Extras.Has(policy.History):
		return json.Marshal(sandbox.GitBriefing{Repos: facts.Served(), Mounts: grant.Mounts, Hidden: facts.Watch.Hidden})
	}
	return nil, nil
}
