package show

import (
	"testing"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

func TestTheAgentToolsHaveOneLine(t *testing.T) {
	for _, c := range [][3]string{
		{"find_definition", `{"name":"Sum","path":"/w/pkg"}`, "Sum in pkg"},
		{"notebook_read", `{"path":"/w/a.ipynb"}`, "a.ipynb"},
		{"notebook_edit", `{"path":"a.ipynb","cell":2,"mode":"delete"}`, "a.ipynb, cell 2, delete"},
		{"diagnostics", `{"paths":["/w/a.go","b.go"],"stage":"after"}`, "a.go b.go"},
		{"diagnostics", `{}`, "the workspace"},
		{"lsp", `{"operation":"references","path":"/w/a.go","line":3,"symbol":"Sum"}`, "references Sum in a.go:3"},
		{"lsp", `{"operation":"after_edit","paths":["/w/a.go","b.go"]}`, "a.go b.go"},
		{"lsp_rename", `{"path":"a.go","line":3,"symbol":"Sum","new_name":"Total"}`, "Sum to Total in a.go:3"},
		{"config", `{"key":"profile"}`, "profile"},
		{"skill", `{"name":"review"}`, "review"},
		{"remember", `{"text":"tabs\nalways","scope":"user"}`, "for all your projects: tabs … (1 more line)"},
		{"read_memory", `{}`, "everything"},
		{"forget", `{"id":7}`, "memory 7"},
		{"wipe_memory", `{}`, "for this project"},
		{"knowledge_search", `{"query":"retry policy","limit":3}`, "retry policy"},
		{"task", `{"prompt":"Find it.\nMore.","role":"explore"}`, "c1 (explore): Find it."},
		{"note", `{"text":"the lexer is generated"}`, "the lexer is generated"},
		{"enter_worktree", `{"name":"fix"}`, "fix"},
		{"exit_worktree", `{"remove":true}`, "and remove it"},
		{"enter_plan_mode", `{}`, ""},
		{"exit_plan_mode", `{"plan":"# Retry\n1. Loop."}`, "Retry"},
		{"ask_user", `{"question":"Which?","options":["a"]}`, "Which?"},
	} {
		if got := Subject(api.Call{ID: "c1", Tool: c[0], Args: []byte(c[1])}, "/w"); got != c[2] {
			t.Errorf("%s: got %q, want %q", c[0], got, c[2])
		}
	}
}

func TestOnlyAnOptionsOwnNumberStandsForIt(t *testing.T) {
	call := api.Call{Args: []byte(`{"question":"?","options":["a","b"]}`)}
	for typed, want := range map[string]string{" 2 ": "b", "3": "3", "0": "0", "+1": "+1", "1 or 2": "1 or 2"} {
		if got := Reply(call, typed).Note; got != want {
			t.Errorf("%q gave %q", typed, got)
		}
	}
}

func TestErasedIsWhatTheCallNames(t *testing.T) {
	all := []relayed.Memory{{ID: 1, Scope: "project"}, {ID: 2, Scope: "user"}}
	for call, want := range map[[2]string]int64{{"forget", `{"id":2}`}: 2, {"wipe_memory", `{}`}: 1, {"wipe_memory", `{"scope":"User"}`}: 2} {
		if got := Erased(api.Call{Tool: call[0], Args: []byte(call[1])}, all); len(got) != 1 || got[0].ID != want {
			t.Errorf("%s: %v", call, got)
		}
	}
}

func TestAnEditInAWorktreeNamesItsFileFirst(t *testing.T) {
	for path, want := range map[string]string{
		"/home/me/.local/state/bulkhead-worktrees/24c8af/fix-1/pkg/a.go": "pkg/a.go (worktree fix-1)",
		"/w/x/bulkhead-worktrees/24c8af/fix/a.go":                        "x/bulkhead-worktrees/24c8af/fix/a.go",
		"/srv/other/a.go": "/srv/other/a.go",
	} {
		if got := Subject(api.Call{Tool: "edit", Change: &wire.Change{Path: path}}, "/w"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
