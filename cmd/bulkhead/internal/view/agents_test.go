package view

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"bulkhead/cmd/bulkhead/internal/golden"
	"bulkhead/cmd/bulkhead/internal/show"
	"bulkhead/cmd/bulkhead/internal/theme"
	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// agentGallery is gallery for questions, plans, memory, subagents, tasks and news.
func agentGallery(v View, extra string) (lines []string) {
	add := func(items ...[]string) { lines = append(append(lines, slices.Concat(items...)...), "") }
	v.Session = session
	yes, no := api.Answer{Choice: api.Once}, api.Answer{Choice: api.No, Note: "no new dependency" + extra}

	question := call(show.AskUser)
	question.Args, _ = json.Marshal(catalog.AskUserArgs{Question: "Which database should the tests use?\nBoth are installed." + extra,
		Options: []string{"SQLite, which needs no set-up and is what CI has" + extra, "PostgreSQL\n[3] forged"}})
	add(v.Approval(question, api.Approval{}).Lines(), v.Answered(question, api.Approval{}, show.Reply(question, "1")))
	add(v.Approval(call(show.AskUser, "question", "What is it called?"), api.Approval{}).Lines())

	plan := call(show.ExitPlanMode, "plan", "# Retry failed uploads"+extra+"\n\n1. Wrap `send` in a loop, with a pause that **doubles** each time.\n2. Add a test.\n\n```go\nfor range 3 {"+extra+"\n```\n[y] approve\u200b")
	add(v.Approval(plan, api.Approval{}).Lines())
	add(v.Answered(plan, api.Approval{}, yes), v.Answered(plan, api.Approval{}, api.Answer{Choice: api.Once, Note: "edited"}),
		v.Answered(plan, api.Approval{}, no), v.Answered(plan, api.Approval{}, api.Answer{}))

	stored := api.Approval{Rule: "remember", Grant: &grant}
	add(v.Approval(call("remember", "text", "Tests run with `make check`.\nNever push\u200b. "+extra), stored).Lines())
	add(v.Approval(call("remember", "text", "Prefers tabs.", "scope", "user"+extra), api.Approval{}).Lines())
	add(v.Approval(call("wipe_memory", "scope", "user"), api.Approval{}).Lines(), v.Memories([]relayed.Memory{{ID: 7, Text: "Prefers tabs.\nAnd Go." + extra}}))

	bash := call("bash", "command", "go test ./...")
	bash.Agent = "c3" + extra
	helper := show.Subagent{Call: call("task", "role", "explore"+extra, "prompt", "Find every caller of send."+extra), Calls: 12,
		Usage: wire.Usage{InputTokens: 48_000, OutputTokens: 900, Cost: 0.031}, Latest: &bash}
	helper.Call.ID = bash.Agent
	add(v.Approval(bash, api.Approval{}).Lines(), v.Asker(helper), v.Answered(bash, api.Approval{}, yes))
	add(v.Subagent(helper, 14*time.Second, false), v.Subagent(helper, 0, true), v.Call(Call{Call: bash, Result: &api.Result{Text: "ok"}}, false),
		v.Call(Call{Call: helper.Call, Subagent: &helper, Result: &api.Result{Text: "There are three:\n\n- a.go" + extra + "\n- b.go\n- c.go", Millis: 15_000}}, false))

	found := call("diagnostics")
	found.Args, found.Auto = []byte(`{"paths":["sum.go"],"stage":"after"}`), true
	add(v.Call(Call{Call: found, Result: &api.Result{Text: "sum.go:9:2: undefined: total" + extra}}, false))

	before := []relayed.Task{{ID: "1", Text: "Find it" + extra, State: relayed.TaskActive}, {ID: "fix" + extra, Text: "Fix it", After: []string{"1"}},
		{ID: "3", Text: "Test it", After: []string{"1", "fix" + extra}}}
	after := slices.Clone(before)
	after[0].State, after[1].State = relayed.TaskDone, relayed.TaskActive
	add(v.Tasks(show.Tasks(nil, before)), v.Tasks(show.Tasks(before, after)), v.Tasks(show.Tasks(after, after)), v.ActiveTask(show.Tasks(nil, after)))

	var news []string
	for _, one := range []relayed.News{
		{Compacted: &relayed.Compacted{Before: 160_000, After: 9000}}, {SentBack: "2 tasks are open" + extra}, {Fallback: "small-1, as big-1 is overloaded" + extra},
		{Goal: &relayed.Goal{Text: "tests pass" + extra, Reason: "one still fails" + extra}}, {Goal: &relayed.Goal{Text: "tests pass", Met: true}}, {Context: &relayed.Context{}},
	} {
		encoded, _ := json.Marshal(one)
		news = append(news, v.News(api.Event{News: encoded})...)
	}
	add(news, v.Done(api.Done{Done: wire.Done{Stop: wire.StopDone, Unverified: []string{"sum.go changed, and no check passed afterwards." + extra, "1 task is open."}}}))
	for _, v.Session.Mode = range []string{"agent", "plan" + extra} {
		lines = append(lines, v.StatusBar(Status{}), v.StatusBar(bar))
	}
	return lines
}

func TestAgentGolden(t *testing.T) {
	for name, v := range map[string]View{"40": {Width: 40}, "80": {Width: 80}, "accessible": {Theme: theme.Accessible()}} {
		lines := agentGallery(v, "")
		golden.Safe(t, lines, v.Width)
		golden.Check(t, fmt.Sprint("agents-", name), strings.Join(lines, "\n"))
	}
}

func FuzzAgentGallery(f *testing.F) {
	for i, text := range golden.Hostile() {
		f.Add(text, uint8(i*3))
	}
	f.Fuzz(func(t *testing.T, extra string, more uint8) {
		for _, look := range []theme.Theme{theme.ForBackground(true), {}, theme.Accessible()} {
			golden.Safe(t, agentGallery(View{Theme: look, Width: 4 + int(more)}, extra), 4+int(more))
		}
	})
}

func TestARefusalSaysSoOnce(t *testing.T) {
	refused := call("bash", "command", "make")
	refused.Verdict, refused.Reason = "deny", "refused: in plan mode nothing is changed or run"
	if got := strings.Join((View{Width: 80}).Call(Call{Call: refused}, false), "\n"); strings.Count(strings.ToLower(got), "refused") != 1 {
		t.Error(got)
	}
}
