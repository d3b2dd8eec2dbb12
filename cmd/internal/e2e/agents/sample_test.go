//go:build linux

package agents

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/supervisor/api"
)

// rehouse moves a ledger to another workspace, and chains it again as docs/ledger.md describes.
func rehouse(ledger, from, to string) string {
	var moved strings.Builder
	hash := ""
	for line := range strings.Lines(strings.ReplaceAll(ledger, from, to)) {
		hashed := fmt.Sprintf(`%s,"prev":%q`, line[:strings.LastIndex(line, `,"prev":`)], hash)
		hash = fmt.Sprintf("%x", sha256.Sum256([]byte(hashed)))
		fmt.Fprintf(&moved, "%s,\"hash\":%q}\n", hashed, hash)
	}
	return moved.String()
}

// The sample holds a subagent, a hook, an order, news, the board, a worktree and plan mode. It is never regenerated.
func TestAStoredLedgerWithSubagentsResumes(t *testing.T) {
	sample, err := os.ReadFile("testdata/ledger-v1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	var first struct{ Body api.SessionInfo }
	if err := json.NewDecoder(strings.NewReader(string(sample))).Decode(&first); err != nil {
		t.Fatal(err)
	}
	u := inRepo(t, clone)
	stage(t, cast{"main": {do(enter("sample"), ""), do(write("kept"), "")}}).run(u, "main", 0)
	path := u.Write(filepath.Join(u.Home, ".local/state/bulkhead/sessions", first.Body.ID, "ledger.jsonl"), string(sample))
	if r := u.Run("audit", "verify", first.Body.ID); r.Code != 0 {
		t.Fatal(r)
	}
	u.Write(path, rehouse(string(sample), first.Body.Workspace, u.Workspace))

	p := stage(t, cast{"resumed": {
		do(read("kept"), "written"), do(write("file"), "!in plan mode"), do(call("note", `{}`), "(c2) struck water"),
		do(call("todo", `{"update":true,"tasks":[]}`), "build (after a)"),
	}})
	p.run(u, "resumed", 0, "--resume", first.Body.ID)
	var tools []string
	for _, c := range p.requests("resumed")[0].Calls {
		tools = append(tools, c.Name)
	}
	if got := strings.Join(tools, " "); got != "todo task enter_worktree enter_plan_mode" {
		t.Errorf("the model remembers %s", got)
	}
}
