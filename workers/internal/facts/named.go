package facts

import (
	"cmp"
	"strings"

	"bulkhead/policy"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/text"
)

// ofNamed reads a call whose rules name one word: whose memory, which skill or role, what becomes of a worktree.
func ofNamed(c call) (policy.Facts, bool) {
	var name string
	switch c.Tool {
	case "remember", "wipe_memory":
		name = cmp.Or(spelled(c.Args.Scope), relayed.ScopeProject)
	case "skill":
		name = spelled(c.Args.Name)
	case "task":
		name = cmp.Or(spelled(c.Args.Role), "general")
	case "exit_worktree":
		if name = "keep"; c.Args.Remove {
			name = "remove"
		}
	default:
		return policy.Facts{}, false
	}
	// With no pattern, or with a wildcard, the rule on offer would cover every call.
	name = cmp.Or(strings.ReplaceAll(text.Clip(name, 200), "*", "_"), "_")
	act := policy.Act{Names: []string{name}}
	if c.Tool == "wipe_memory" {
		act.Destroys, act.Word = "wipe_memory erases memories for good", name
	}
	return policy.Facts{Acts: []policy.Act{act}, Narrowest: policy.Rule{Verdict: policy.Allow, Tool: c.Tool, Pattern: name}}, true
}

// spelled is a name as its tool reads it.
func spelled(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
