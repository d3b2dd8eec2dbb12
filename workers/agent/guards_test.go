package agent

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/agent/internal/auto"
	"bulkhead/workers/agent/internal/guard"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// play runs a turn. If fragile, the agent is killed whenever it has asked for calls, which run all the same.
func (r *rig) play(prompt string, fragile bool) wire.Done {
	r.react = func(out wire.AgentOut) bool {
		if fragile && out.Requests != nil {
			r.stop()
			for _, request := range out.Requests {
				outcome := r.tools(request)
				outcome.Ref = request.Ref
				r.ledger = append(r.ledger, wire.AgentIn{Outcome: &outcome})
			}
		}
		return false
	}
	done := r.ask(prompt)
	for done.Stop == "" {
		done = r.run()
	}
	return done
}

func steadyAndFragile(t *testing.T, test func(t *testing.T, fragile bool)) {
	t.Run("steady", func(t *testing.T) { test(t, false) })
	t.Run("fragile", func(t *testing.T) { test(t, true) })
}

func TestAStuckModelIsWarnedAndThenStopped(t *testing.T) {
	steadyAndFragile(t, func(t *testing.T, fragile bool) {
		model := claude()
		r := newRig(t, model, append(times(7, uses(model, "read", "{}")), says(model, "ok"))...)
		r.tools = func(wire.Request) wire.Outcome { return wire.Outcome{Text: "the same"} }
		done := r.play("go", fragile)
		equal(t, done.Stop, wire.StopLimit)
		has(t, done.Reason, "stuck")
		equal(t, len(r.sent()), 6)
		lacks(t, r.sent()[3], "will end the turn")
		equal(t, strings.Count(r.sent()[4], "will end the turn"), 1)
		equal(t, r.play("try again", fragile).Text, "ok")
		r.wellFormed()
	})
}

func TestTheBreakerCountsAcrossCompactions(t *testing.T) {
	r := crowdedRig(t, claude(), 40)
	r.tools = func(wire.Request) wire.Outcome { return wire.Outcome{Text: strings.Repeat("no ", 1000), IsError: true} }
	has(t, r.ask("go").Reason, "every call has failed")
	equal(t, len(r.sent()), 30)
	equal(t, len(r.seen().compactions) > 0, true)
}

func TestTheFallbackModel(t *testing.T) {
	main, spare := claude(), gpt()
	for name, failures := range map[string][]http.HandlerFunc{
		"overloaded":   times(3, status(529, "busy")),
		"a long wait":  times(1, status(429, "busy", "Retry-After", "60")),
		"out of money": times(1, status(400, `{"error":{"code":"insufficient_quota","message":"busy"}}`)),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, main, slices.Concat(times(1, reads(main, "a")), failures)...)
			r.setup.Fallback = &spare
			r.then(reads(spare, "b"), says(spare, "ok"), says(main, "back"))
			equal(t, r.ask("go").Text, "ok")
			equal(t, slices.Index(r.hosts, wire.FallbackHost), 1+len(failures))
			accepted(t, spare.Protocol, r.last())
			has(t, r.last(), spare.ID, `ran <{\"path\": \"a`)
			lacks(t, r.last(), "SIGa")
			has(t, fmt.Sprint(r.seen().fallbacks), spare.ID+", since "+main.ID+" failed", "busy")
			equal(t, r.ask("again").Text, "back")
			equal(t, r.hosts[len(r.hosts)-1], wire.GatewayHost)
			equal(t, r.seen().epochs, 3)
		})
	}
	t.Run("a short outage", func(t *testing.T) {
		r := newRig(t, main, append(times(2, status(529, "busy")), says(main, "ok"))...)
		r.setup.Fallback = &spare
		equal(t, r.ask("go").Text, "ok")
		equal(t, slices.Contains(r.hosts, wire.FallbackHost), false)
	})
	t.Run("both fail", func(t *testing.T) {
		r := newRig(t, main, status(400, "FIRST"), status(400, "SECOND"))
		r.setup.Fallback = &spare
		has(t, r.ask("go").Reason, "FIRST", "SECOND")
		equal(t, len(r.sent()), 2)
	})
}

func TestTheFinishCheck(t *testing.T) {
	model := claude()
	edit, pass, fail := uses(model, "edit", `{"path":"a.go"}`), uses(model, "bash", `{"command":"go test"}`), uses(model, "bash", `{"command":"make fail"}`)
	first, last := says(model, "first"), says(model, "last")
	const unchecked = "No check has passed since a.go changed"
	type script = []http.HandlerFunc
	for name, test := range map[string]struct {
		script   script
		prepare  func(*rig)
		sentBack int
		want     string
	}{
		"checked":        {script{edit, pass, last}, nil, 0, "done: "},
		"mended":         {script{edit, first, pass, last}, nil, 1, "done: "},
		"at most twice":  {script{edit, first, fail, first, fail, last}, nil, 2, "done: " + unchecked + "; `make fail` failed."},
		"it cannot":      {script{edit, first, last}, nil, 1, "done: " + unchecked + "."},
		"an empty reply": {script{edit, last, says(model, "")}, nil, 1, "done: " + unchecked + "."},
		"the provider fails": {script{edit, last, status(400, "no")}, nil, 1,
			"done: " + unchecked + ". The model was sent back, and did not finish: the model's provider answered 400: no."},
		"open tasks": {script{uses(model, "todo", "{}"), first, first, last}, func(r *rig) { r.limits.Board = boardWith(relayed.TaskPending) }, 2,
			"done: Tasks are still open: OPEN WORK."},
		"done tasks": {script{uses(model, "todo", "{}"), last}, func(r *rig) { r.limits.Board = boardWith(relayed.TaskDone) }, 0, "done: "},
		"off":        {script{edit, last}, func(r *rig) { r.set("finish_check", "false") }, 0, "done: "},
		"plan mode":  {script{edit, last}, func(r *rig) { r.limits.Mode = "plan" }, 0, "done: "},
		"a subagent": {script{edit, first, last}, func(r *rig) { r.setup.Role = &wire.Role{} }, 1, "done: " + unchecked + "."},
	} {
		t.Run(name, func(t *testing.T) {
			steadyAndFragile(t, func(t *testing.T, fragile bool) {
				r := newRig(t, model, test.script...)
				r.offer("bash")
				r.tools = func(call wire.Request) wire.Outcome {
					return wire.Outcome{IsError: strings.Contains(call.Args, "fail")}
				}
				if test.prepare != nil {
					test.prepare(r)
				}
				done := r.play("go", fragile)
				equal(t, unverified(done), test.want)
				equal(t, done.Text, "last")
				equal(t, len(r.seen().sentBack), test.sentBack)
				equal(t, len(r.sent()), len(test.script))
				r.wellFormed()
			})
		})
	}
}

func TestALimitStillReportsWhatWasNotVerified(t *testing.T) {
	model := claude()
	for requests, stop := range map[int]string{1: "limit", 2: "done"} {
		r := newRig(t, model, uses(model, "edit", `{"path":"a.go"}`), says(model, "ok"))
		r.offer("bash")
		r.limits.MaxRequests, r.setup.Role = requests, &wire.Role{}
		done := r.ask("go")
		equal(t, unverified(done), stop+": No check has passed since a.go changed.")
		equal(t, strings.Contains(done.Text, guard.UnverifiedMark), stop == "limit")
		equal(t, len(r.sent()), requests)
	}
}

func TestAGoalStandsUntilItIsJudgedMet(t *testing.T) {
	eachModel(t, func(t *testing.T, model wire.Model) {
		ok := says(model, "ok")
		r := newRig(t, model, ok, reads(model, "a"), ok, ok, ok)
		r.answerAsides("NOT MET: MISSING", "BLOCKED: no password", "SUMMARY", "MET: it works")
		equal(t, unverified(r.order(relayed.Order{Goal: new("THE GOAL")}, "go")), "done: The goal is not met: no password")
		has(t, r.sent()[0], "THE GOAL")
		has(t, r.sent()[1], "MISSING")
		has(t, r.asides[1], "THE GOAL", "The agent called read")
		equal(t, r.seen().asideUsages, 2)
		r.wellFormed()

		r.order(relayed.Order{Compact: new("")}, "")
		r.stop()
		equal(t, unverified(r.ask("the password is set")), "done: ")
		has(t, r.last(), "THE GOAL")
		r.stop()
		r.ask("thanks")
		has(t, r.last(), "no longer a standing goal")
		equal(t, len(r.asides), 4)
	})
}

func TestAGoalNeverHoldsATurnForEver(t *testing.T) {
	model := claude()
	var busy []http.HandlerFunc
	for _, read := range manyReads(model, 9) {
		busy = append(busy, read, says(model, "ok"))
	}
	for name, test := range map[string]struct {
		script   []http.HandlerFunc
		verdict  string
		sentBack int
		want     string
	}{
		"never met":  {busy, "NOT MET: no", guard.MaxGoalRounds, "The goal is not met: no"},
		"only words": {times(9, says(model, "ok")), "NOT MET: no", 1, "The goal is not met: no"},
		"no verdict": {busy, "Perhaps.", 0, "The goal was not judged: the model gave no verdict."},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, model, test.script...)
			r.answerAsides(test.verdict)
			equal(t, unverified(r.order(relayed.Order{Goal: new("THE GOAL")}, "go")), "done: "+test.want)
			equal(t, len(r.seen().sentBack), test.sentBack)
			judged := len(r.asides)
			r.order(relayed.Order{Goal: new("")}, "")
			equal(t, unverified(r.ask("cleared")), "done: ")
			equal(t, len(r.asides), judged)
		})
	}
	has(t, newRig(t, model).order(relayed.Order{Goal: new(strings.Repeat("x", maxGoal+1))}, "go").Reason, "the limit is 8192")
}

func TestTheAgentsOwnCallsAreToldWithTheModels(t *testing.T) {
	steadyAndFragile(t, func(t *testing.T, fragile bool) {
		model := claude()
		r := newRig(t, model, uses(model, "edit", `{"path":"sub/a.go"}`), uses(model, "read", `{"path":"sub/b.go"}`), says(model, "ok"))
		r.offer("diagnostics")
		r.tools = func(call wire.Request) wire.Outcome {
			return wire.Outcome{Text: map[string]string{"c": "EDITED", auto.Before: "BASELINE", auto.After: "FINDING", auto.Instructions: `[{"path":"sub/AGENTS.md","text":"RULE"}]`}[call.Ref]}
		}
		equal(t, r.play("go", fragile).Text, "ok")
		has(t, r.last(), `EDITED\n\n[Diagnostics after this edit]\nFINDING`)
		equal(t, strings.Count(r.last(), "RULE"), 1)
		lacks(t, r.last(), "BASELINE", "auto/")
		r.wellFormed()
	})
}
