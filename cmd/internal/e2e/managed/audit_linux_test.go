package managed

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
	"bulkhead/workers/catalog/trail"
)

func TestNoTurnStartsUntilTheRequiredCollectorHasAllBeforeIt(t *testing.T) {
	t.Parallel()
	collector, other := harness.Collect(t, ""), harness.Collect(t, "")
	m := under(t, "require_audit_export = true\nhosts = []\n[fixed]\naudit_url = '"+collector.URL+"'")
	m.Env = append(m.Env, "BULKHEAD_AUDIT_URL="+other.URL)
	made := func() bool { _, err := os.Stat(filepath.Join(m.Workspace, "made")); return err == nil }

	collector.Down.Store(true)
	if m.want(1, named+" requires the audit export", task(t, harness.Bash("touch made"), "--profile", "write")...); made() {
		t.Error("the command ran")
	}
	collector.Down.Store(false)
	if m.want(0, "fixes audit_url", task(t, harness.Bash("touch made"), "--profile", "write")...); !made() {
		t.Error("the command did not run")
	}
	if !slices.ContainsFunc(collector.Events(""), func(e trail.Event) bool { return e.Kind == "done" }) || len(other.Events("")) > 0 {
		t.Errorf("the administrator's collector has %d events, and the user's %d", len(collector.Events("")), len(other.Events("")))
	}

	under(t, "require_audit_export = true").want(2, "needs an audit_url under [fixed]", task(t, harness.Bash("true"))...)
	capped := under(t, "hosts = []")
	capped.Env = m.Env
	capped.want(2, "which audit_url names", task(t, harness.Bash("true"))...)
}

func TestATurnSaysThatItWaitsForASlowCollector(t *testing.T) {
	t.Parallel()
	collector := harness.Collect(t, "")
	collector.Stalls.Store(true)
	m := under(t, "require_audit_export = true\n[fixed]\naudit_url = '"+collector.URL+"'")
	m.want(0, "the turn waits until "+collector.URL, task(t, harness.Bash("true"), "--profile", "write")...)
}

func TestAnOpenSessionOutlastsItsCollectorButNotItsLedger(t *testing.T) {
	t.Parallel()
	collector := harness.Collect(t, "")
	m := under(t, "require_audit_export = true\n[fixed]\naudit_url = '"+collector.URL+"'")
	m.Write("notes", "the file's text")
	m.want(0, "", "exec", "--", "true")
	read := m.reader()

	collector.Down.Store(true)
	read("requires the audit export")
	collector.Down.Store(false)
	read("the file's text")
	own := m.Ledgers()

	m.run("exec", "--", "sh", "-c", "curl -sm 20 -x $HTTP_PROXY --noproxy '' "+collector.URL)
	if read("the file's text"); !strings.Contains(collector.Bytes(), `"state":"refused"`) {
		t.Error("a turn started before the collector had another command's ledger")
	}
	for _, file := range own {
		harness.Must(t, os.Remove(file))
	}
	read("Start a new session")
}

// reader starts `mcp serve`. read has it read the file "notes", and wants a text in the answer.
func (m *machine) reader() (read func(says string)) {
	t := m.t
	cmd := m.command("mcp", "serve")
	requests, err := cmd.StdinPipe()
	harness.Must(t, err)
	t.Cleanup(func() { requests.Close() })
	out, err := cmd.StdoutPipe()
	harness.Must(t, err)
	m.Launch(cmd)
	answers, id := bufio.NewReader(out), 0
	ask := func(method, params, says string) {
		t.Helper()
		id++
		fmt.Fprintf(requests, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
		if got, err := answers.ReadString('\n'); !strings.Contains(got, says) {
			t.Fatalf("want %q, got %s: %v", says, got, err)
		}
	}
	read = func(says string) { t.Helper(); ask("tools/call", `{"name":"read","arguments":{"path":"notes"}}`, says) }
	ask("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}`, "result")
	fmt.Fprintln(requests, `{"jsonrpc":"2.0","method":"notifications/initialized"}`)
	return read
}
