package audit

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead/cmd/internal/harness"
	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog/trail"
)

const collectorKey = "made-up-collector-key"

func exporting(t *testing.T, more string) (*harness.User, *harness.Collector) {
	u, collector := harness.New(t), harness.Collect(t, "Bearer "+collectorKey)
	u.Settings("audit_url = '" + collector.URL + "'\naudit_key_env = 'COLLECTOR_KEY'\n" + more)
	u.Env = append(u.Env, "COLLECTOR_KEY="+collectorKey)
	return u, collector
}

// arrived fails unless the collector has each of a session's records once, in order, to the end of its turn.
func arrived(t *testing.T, collector *harness.Collector, id string) []trail.Event {
	t.Helper()
	events := collector.Events(id)
	for i, e := range events {
		if e.Record != i+1 {
			t.Fatalf("event %d is of record %d", i+1, e.Record)
		}
	}
	if !slices.ContainsFunc(events, func(e trail.Event) bool { return e.Kind == "done" }) {
		t.Fatalf("the turn's end is not among %d events", len(events))
	}
	return events
}

func TestTheCollectorGetsWhatWasDoneAndNoContent(t *testing.T) {
	t.Parallel()
	for setting, content := range map[string]bool{"": false, "audit_content = true": true} {
		u, collector := exporting(t, setting)
		u.Write("notes", "the file's text")
		id, stderr := turn(t, u, read("notes"), harness.Bash("env; curl -sm 20 -x $HTTP_PROXY --noproxy '' -d x "+collector.URL+"/v1/logs"))
		events := arrived(t, collector, id)
		if said := want(t, u, 0, "events go to "+collector.URL, "doctor"); strings.Contains(said, "with prompts") != content {
			t.Errorf("with %q, doctor says %s", setting, said)
		}
		want(t, u, 0, "all signed", "audit", "verify", id, "--head", events[len(events)-1].Head)
		for _, text := range []string{"the user's prompt", "the model's answer", "the file's text"} {
			if strings.Contains(collector.Bytes(), text) != content {
				t.Errorf("with %q, the collector's having %q is not %t", setting, text, content)
			}
		}
		// The shell neither holds the key nor reaches the collector.
		if sent := collector.Bytes(); !strings.Contains(sent, `"path":"notes"`) || !strings.Contains(sent, `"state":"refused"`) ||
			strings.Contains(sent+u.Read(ledgerOf(u, id)), collectorKey) || strings.Contains(stderr, "audit") {
			t.Errorf("the collector got %q, and the user was told %s", sent, stderr)
		}
	}
}

func TestEventsWaitForACollectorThatIsDown(t *testing.T) {
	t.Parallel()
	u, collector := exporting(t, "")
	collector.Down.Store(true)
	first, stderr := turn(t, u)
	second, _ := turn(t, u)
	if strings.Count(stderr, "have not reached") != 1 || !strings.Contains(stderr, "down for repairs") {
		t.Errorf("the user was told: %s", stderr)
	}
	want(t, u, 1, "503", "audit", "export", "--otlp")

	collector.Down.Store(false)
	third, _ := turn(t, u)
	for _, id := range []string{first, second, third} {
		arrived(t, collector, id)
	}
	want(t, u, 0, "Sent", "audit", "export", "--otlp")
	if events := arrived(t, collector, third); len(events) != strings.Count(u.Read(ledgerOf(u, third)), "\n") {
		t.Errorf("only %d events of the whole ledger arrived", len(events))
	}

	// Once a ledger has been sent, cutting it is news too.
	lines := slices.Collect(strings.Lines(u.Read(ledgerOf(u, first))))
	u.Write(ledgerOf(u, first), strings.Join(lines[:2], ""))
	want(t, u, 0, "Sent", "audit", "export", "--otlp")
	if events := collector.Events(first); events[len(events)-1].Kind != "damage" || events[len(events)-1].Record != 3 {
		t.Errorf("the last event is %+v", events[len(events)-1])
	}
}

func TestWhatCameBeforeTheFirstSessionIsSentAndSendingEnds(t *testing.T) {
	t.Parallel()
	u, collector := exporting(t, "")
	u.Run("exec", "--", "sh", "-c", "curl -sm 20 -x $HTTP_PROXY --noproxy '' "+collector.URL)
	want(t, u, 0, "Deleted 0 of 1", "sessions", "prune", "--older-than", "0h")
	want(t, u, 0, "Sent", "audit", "export", "--otlp")
	if !strings.Contains(collector.Bytes(), `"state":"refused"`) {
		t.Errorf("the collector got %q", collector.Bytes())
	}
	want(t, u, 0, "has every event", "audit", "export", "--otlp")
	want(t, u, 0, "Deleted 1 of", "sessions", "prune", "--older-than", "0h")
}

func TestPruneSparesASessionThatWasResumedWithTheExportOn(t *testing.T) {
	t.Parallel()
	u, collector := harness.New(t), harness.Collect(t, "")
	resumed, _ := turn(t, u)
	turn(t, u)
	collector.Down.Store(true)
	u.Env = append(u.Env, "BULKHEAD_AUDIT_URL="+collector.URL)
	harness.Expect(t, u.Task(scripted.Messages, "--resume "+resumed).Result, 0)
	want(t, u, 0, "Deleted 1 of 2", "sessions", "prune", "--older-than", "0h")
	collector.Down.Store(false)
	want(t, u, 0, "Sent", "audit", "export", "--otlp")
	arrived(t, collector, resumed)
	want(t, u, 0, "Deleted 1 of", "sessions", "prune", "--older-than", "0h")
}

func TestASessionThatIsRejectedHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	u, collector := exporting(t, "")
	collector.Rejects.Store(new("echo unwanted"))
	first, _ := turn(t, u, harness.Bash("echo unwanted"))
	second, stderr := turn(t, u)
	if arrived(t, collector, second); !strings.Contains(stderr, "session "+first) || strings.Count(stderr, "have not reached") != 1 {
		t.Errorf("the user was told: %s", stderr)
	}
	collector.Rejects.Store(nil)
	want(t, u, 0, "Sent", "audit", "export", "--otlp")
	arrived(t, collector, first)
}

func TestTheCollectorHearsOnceOfALedgerThatIsLostWhileOpen(t *testing.T) {
	t.Parallel()
	for name, spoil := range map[string]func(file string, content []byte) error{
		"control": func(string, []byte) error { return nil },
		"deleted": func(file string, _ []byte) error { return os.Remove(file) },
		"replaced": func(file string, content []byte) error {
			return errors.Join(os.Remove(file), os.WriteFile(file, content, 0o600))
		},
		"damaged": func(file string, content []byte) error { return os.WriteFile(file, bytes.ToUpper(content), 0o600) },
	} {
		u, collector := exporting(t, "")
		model := harness.Model(t, func(*scripted.Request) scripted.Reply {
			file := u.Ledgers()[0]
			if err := spoil(file, []byte(u.Read(file))); err != nil {
				t.Error(err)
			}
			return scripted.Say("done")
		})
		got := u.Run(append([]string{"run", "go"}, scripted.Messages.Flags(model.URL)...)...)
		told := len(slices.DeleteFunc(collector.Events(""), func(e trail.Event) bool { return e.Kind != "damage" }))
		if lost := name != "control"; (told == 1) != lost || told > 1 || strings.Contains(got.Stderr, "Start a new session") != lost {
			t.Errorf("%s: the collector was told %d times, and the user %s", name, told, got)
		}
	}
}

func TestSessionsFromBeforeTheExportAreSentOnlyWhenNamed(t *testing.T) {
	t.Parallel()
	u, collector := harness.New(t), harness.Collect(t, "")
	earlier, _ := turn(t, u)
	want(t, u, 2, "no collector is set", "audit", "export", "--otlp")
	u.Env = append(u.Env, "BULKHEAD_AUDIT_URL="+collector.URL+"/v1/logs/")
	later, _ := turn(t, u)
	if arrived(t, collector, later); len(collector.Events(earlier)) > 0 {
		t.Error("an earlier session was sent unasked")
	}
	want(t, u, 0, "Sent", "audit", "export", "--otlp", earlier)
	arrived(t, collector, earlier)
	u.Env = append(u.Env, "BULKHEAD_AUDIT_KEY_ENV=ANTHROPIC_API_KEY")
	want(t, u, 2, "holds a model's key", "audit", "export", "--otlp", earlier)
}

func TestAProjectCannotChooseTheCollectorOrTheRetention(t *testing.T) {
	t.Parallel()
	u, collector := harness.New(t), harness.Collect(t, "")
	u.Write(".bulkhead/config.toml", "audit_url = '"+collector.URL+"'\nretention_days = 1")
	u.Run("trust", "--yes")
	if id, stderr := turn(t, u); len(collector.Events("")) > 0 || strings.Contains(u.Read(ledgerOf(u, id)), "retention") || !strings.Contains(stderr, "audit_url") {
		t.Errorf("the project's settings held, or nobody was told: %s", stderr)
	}
	u.Env = append(u.Env, "BULKHEAD_AUDIT_URL="+collector.URL)
	id, _ := turn(t, u)
	arrived(t, collector, id)
}

func TestRetentionDeletesOldSessionsButNoneThatIsUnsent(t *testing.T) {
	t.Parallel()
	u := harness.New(t)
	aged := func(days int) string {
		id, _ := turn(t, u)
		then := time.Now().AddDate(0, 0, -days)
		if err := os.Chtimes(ledgerOf(u, id), then, then); err != nil {
			t.Fatal(err)
		}
		return id
	}
	kept := func(id string) bool { _, err := os.Stat(ledgerOf(u, id)); return err == nil }
	old, recent := aged(91), aged(89)
	if !kept(old) {
		t.Fatal("a session was deleted with no retention set")
	}
	collector := harness.Collect(t, "")
	collector.Down.Store(true)
	u.Write(state(u, "audit", "export.json"), `{"v":1,"since":"2001-01-01T00:00:00Z"}`)
	const undated = `{"v":1,"text":"undated"}` + "\n"
	lately := `{"v":1,"text":"lately","time":"` + time.Now().AddDate(0, 0, -89).Format(time.RFC3339) + `"}` + "\n"
	typed := u.Write(state(u, "prompts", "one.jsonl"), undated+`{"v":1,"text":"long ago","time":"2001-01-01T00:00:00Z"}`+"\n"+lately)
	u.Env = append(u.Env, "BULKHEAD_RETENTION_DAYS=90", "BULKHEAD_AUDIT_URL="+collector.URL)
	if turn(t, u); !kept(old) {
		t.Fatal("a session was deleted before the collector had it")
	}
	collector.Down.Store(false)
	want(t, u, 0, "Sent", "audit", "export", "--otlp")
	turn(t, u)
	want(t, u, 0, "Deleted 0 of", "sessions", "prune")
	if got := u.Read(typed); got != undated+lately {
		t.Errorf("the composer's history has %q", got)
	}
	if kept(old) || !kept(recent) {
		t.Errorf("kept after 91 days: %t; after 89: %t", kept(old), kept(recent))
	}
}

func TestRetentionSparesAnUnsentSessionWhileTheExportIsOff(t *testing.T) {
	t.Parallel()
	u, collector := harness.New(t), harness.Collect(t, "")
	private, _ := turn(t, u)
	collector.Down.Store(true)
	u.Env = append(u.Env, "BULKHEAD_AUDIT_URL="+collector.URL)
	owed, _ := turn(t, u)
	u.Write(state(u, "audit", "export.json"), `{"v":1,"since":"2001-01-01T00:00:00Z"}`)
	then := time.Now().AddDate(0, 0, -91)
	if err := errors.Join(os.Chtimes(ledgerOf(u, private), then, then), os.Chtimes(ledgerOf(u, owed), then, then)); err != nil {
		t.Fatal(err)
	}
	u.Env[len(u.Env)-1] = "BULKHEAD_RETENTION_DAYS=90" // in the collector's place
	turn(t, u)
	if _, err := os.Stat(ledgerOf(u, private)); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a session that no collector awaits was kept: %v", err)
	}
	if _, err := os.Stat(ledgerOf(u, owed)); err != nil {
		t.Errorf("a session was deleted before the collector had it: %v", err)
	}
}

func TestTheExportLeavesTheWorkspaceAlone(t *testing.T) {
	t.Parallel()
	u, collector := exporting(t, "")
	id, _ := turn(t, u)
	arrived(t, collector, id)
	if left, err := os.ReadDir(u.Workspace); err != nil || len(left) > 0 {
		t.Errorf("the workspace has %v, %v", left, err)
	}
}

func TestCleaningUpSparesTheExportsWholeBacklog(t *testing.T) {
	t.Parallel()
	u, collector := harness.New(t), harness.Collect(t, "")
	id, _ := turn(t, u)
	u.Write(state(u, "audit", "export.json"), `{"v":1,"since":"2001-01-01T00:00:00Z"}`)
	then := time.Now().AddDate(0, 0, -91)
	if err := os.Chtimes(ledgerOf(u, id), then, then); err != nil {
		t.Fatal(err)
	}
	want(t, u, 0, "Would delete 1 of 1", "sessions", "prune", "--dry-run")
	u.Env = append(u.Env, "BULKHEAD_AUDIT_URL="+collector.URL)
	want(t, u, 0, "Kept 1 session that the collector does not have yet", "sessions", "prune")
	want(t, u, 0, "", "--cleanup-storage")
	want(t, u, 0, "Sent", "audit", "export", "--otlp")
	arrived(t, collector, id)
	want(t, u, 0, "Deleted 1 of", "sessions", "prune")
}

func TestAReadThatIsOutOfReachIsAuditedAsARefusal(t *testing.T) {
	t.Parallel()
	u, collector := exporting(t, "")
	far := u.Write(filepath.Join(u.Home, "far"), "text")
	u.Write("near", "text")
	u.Write(".env", "A=made-up-value")
	id, _ := turn(t, u, read(far), read(".env"), read("near"), read("absent"), harness.Bash("printf 'cannot read %s: the path is hidden' $(cat near); exit 1"))
	var reasons []string
	for _, e := range arrived(t, collector, id) {
		var body struct{ Reason string }
		if json.Unmarshal(e.Body, &body) == nil && e.Kind == "result" && body.Reason != "" {
			reasons = append(reasons, body.Reason)
		}
	}
	expected := []string{"cannot read .env: the path is hidden", "cannot read " + far + ": it is outside the paths that this session may read"}
	if slices.Sort(reasons); !slices.Equal(reasons, expected) || strings.Count(collector.Bytes(), "WARN") != 2 {
		t.Errorf("the collector got %q, and %d warnings", reasons, strings.Count(collector.Bytes(), "WARN"))
	}
	var report struct{ Refused []struct{ Reason string } }
	if err := json.Unmarshal([]byte(u.Run("audit", "report", "--json", id).Stdout), &report); err != nil || len(report.Refused) != 2 || !slices.Contains(expected, report.Refused[0].Reason) {
		t.Errorf("the report has %+v, %v", report, err)
	}
}

func TestALedgerVerifiesWithTheKeyAsTheCollectorHasIt(t *testing.T) {
	t.Parallel()
	u, collector := exporting(t, "")
	id, _ := turn(t, u)
	key := regexp.MustCompile(`(?s)bulkhead\.public_key.{4}([A-Za-z0-9+/]{43}=)`).FindStringSubmatch(collector.Bytes())
	if key == nil {
		t.Fatal("the collector got no key")
	}
	other := harness.New(t)
	copied := other.Write("ledger.jsonl", u.Read(ledgerOf(u, id)))
	want(t, other, 0, "all signed", "audit", "verify", copied, "--key", other.Write("key", "\ufeff "+key[1]+"\r\n\r\n"))
	want(t, other, 1, "not signed", "audit", "verify", copied, "--key", other.Write("key", strings.Repeat("B", 42)+"A="))
}

func TestAnotherReleasesPinDoesNotStopTheExport(t *testing.T) {
	t.Parallel()
	u, collector := exporting(t, "")
	u.Write(state(u, "extensions", "audit_export.json"), `{"tools":null,"earlier":true}`)
	id, _ := turn(t, u)
	arrived(t, collector, id)
}
