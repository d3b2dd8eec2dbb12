package facts

import (
	"cmp"
	"strings"

	"bulkhead/policy"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/catalog/servers"
	"bulkhead/workers/internal/text"
)

// ofNamed reads a call whose rules name one word: whose memory, which skill or role, what becomes of a worktree.
func ofNamed(c call) (policy.Facts, bool) {
	var name string
	switch c.Tool {
	case "remember", "wipe_memory":
		// The store refuses an unknown scope. Until then it counts as the wider, for which there is a rule.
		if name = cmp.Or(spelled(c.Args.Scope), relayed.ScopeProject); name != relayed.ScopeProject {
			name = relayed.ScopeUser
		}
	case "forget":
		// A number does not say whose memory it is, so one rule covers all.
		act := policy.Act{Names: []string{"*"}, Destroys: "forget erases a memory for good", Word: "*"}
		return policy.Facts{Acts: []policy.Act{act}, Narrowest: policy.Rule{Verdict: policy.Allow, Tool: c.Tool, Pattern: "*"}}, true
	case "lsp":
		// Running the server is what is allowed, whatever it is asked. The agent's own calls go by those that they stand for.
		name = spelled(c.Args.Operation)
		name = cmp.Or(map[string]string{servers.BeforeEdit: servers.Diagnostics, servers.AfterEdit: servers.Diagnostics, servers.Find: servers.Definition}[name], name)
		return policy.Facts{Acts: []policy.Act{{Names: []string{text.Clip(name, 200)}}}, Narrowest: policy.Rule{Verdict: policy.Allow, Tool: c.Tool}}, true
	case "lsp_rename":
		// Its files are not known yet, so no pattern allows it. Its worker holds each of them to the read and edit rules.
		return policy.Facts{Acts: make([]policy.Act, 1), Narrowest: policy.Rule{Verdict: policy.Allow, Tool: c.Tool}}, true
	case "browser": // the gate itself reads a call that has a url
		name = "page"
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
	// Memory lies outside the sandbox and undo, so no profile covers it.
	switch c.Tool {
	case "remember":
		act.Destroys, act.Word = "remember adds to the prompt of later sessions", name
	case "wipe_memory":
		act.Destroys, act.Word = "wipe_memory erases memories for good", name
	}
	return policy.Facts{Acts: []policy.Act{act}, Narrowest: policy.Rule{Verdict: policy.Allow, Tool: c.Tool, Pattern: name}}, true
}

// spelled is a name as its tool reads it.
func spelled(name string) string { return strings.ToLower(strings.TrimSpace(name)) }
