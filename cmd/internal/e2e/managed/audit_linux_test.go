package managed

import (
	"os"
	"path/filepath"
	"slices"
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
