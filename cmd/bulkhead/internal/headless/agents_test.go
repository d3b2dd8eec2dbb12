package headless

import (
	"context"
	"strings"
	"testing"

	"bulkhead/cmd/bulkhead/internal/golden"
	"bulkhead/supervisor/api"
	"bulkhead/workers/sdk/wire"
)

func TestSubagentsTasksAndNews(t *testing.T) {
	by := func(e api.Event) api.Event { e.Call.Agent = "c1"; return e }
	auto := func(e api.Event) api.Event { e.Call.Auto = true; return e }
	last := done(wire.StopDone, "Finished.", "", 0)
	last.Done.Unverified = []string{"a.go changed, and no check passed afterwards."}
	turn := []api.Event{
		call("c1", "task", `{"prompt":"Find it","role":"explore"}`, "allow"),
		by(call("c2", "read", `{"path":"a.go"}`, "allow")), ended("c2", "no such file", true),
		by(call("c3", "bash", `{"command":"ls"}`, "allow")), ended("c3", "", false),
		{Type: api.EventUsage, Agent: "c1", Usage: &wire.Usage{InputTokens: 500}}, {Type: api.EventNews, Agent: "c1", News: []byte(`{"compacting":true}`)},
		ended("c1", "Found.", false),
		auto(call("c4", "diagnostics", `{"paths":["a.go"]}`, "allow")), ended("c4", "", false),
		auto(call("c5", "diagnostics", `{"paths":["a.go"]}`, "allow")), ended("c5", "a.go:1: undefined: x", false),
		{Type: api.EventBoard, Board: []byte(`{"tasks":[{"id":"1","text":"Fix","state":"in_progress"},{"id":"2","text":"Test","after":["1"]}]}`)},
		text("Early."), usage(), {Type: api.EventNews, News: []byte(`{"sent_back":"2 tasks are open"}`)}, {Type: api.EventNews, News: []byte(`[]`)},
		text("Finished."), usage(), last,
	}
	status, stdout, stderr := (&fake{turn: turn}).run(t.Context(), Options{Format: Text})
	if golden.Check(t, "agents", stderr); status != ExitDone || stdout != "Finished.\n" {
		t.Errorf("status %d: %q", status, stdout)
	}
	if _, stdout, _ = (&fake{turn: turn}).run(t.Context(), Options{Format: JSON}); !strings.Contains(stdout, `"unverified":["a.go changed`) {
		t.Error(stdout)
	}
}

func TestAPlanThatWasSentBackIsARefusalUntilOneIsApproved(t *testing.T) {
	plan := func(id string) api.Event {
		e := approval(id)
		e.Call.Tool = "exit_plan_mode"
		return e
	}
	for second, want := range map[api.Choice]int{api.Once: ExitDone, api.No: ExitRefused} {
		refused := 0
		f := &fake{turn: []api.Event{plan("a")}, then: func(r api.Request) []api.Event {
			if r.Answer.Choice == api.No {
				refused++
			}
			return []api.Event{map[string]api.Event{"a": plan("b"), "b": done(wire.StopDone, "", "", refused)}[r.Answer.Call]}
		}}
		status, _, _ := f.run(t.Context(), Options{Format: Text, Asker: askerFunc(func(_ context.Context, id string) (api.Choice, error) {
			return map[string]api.Choice{"a": api.No, "b": second}[id], nil
		})})
		if status != want {
			t.Errorf("after %s the status is %d", second, status)
		}
	}
}
