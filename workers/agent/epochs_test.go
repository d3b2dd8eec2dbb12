package agent

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"
	"testing"

	"bulkhead/workers/agent/internal/auto"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

// mixedScript has answers of every kind, failures, and stretches of one repeated call.
func mixedScript(random *rand.Rand, model wire.Model) (script []http.HandlerFunc) {
	for n := 0; len(script) < 120; n++ {
		answer := reply{thought: "hm", signature: pick(random, "", fmt.Sprint("S<", n)), text: pick(random, "", "<é>\u2028")}
		for range pick(random, 0, 1, 1, 1, 3) {
			answer.calls = append(answer.calls, pick(random,
				call{fmt.Sprint("c", n), "read", fmt.Sprintf(`{"path": "d%d/f"}`, n%3)}, call{"", "edit", `{"path":"d0/a.go"}`},
				call{"a:0", "bash", `{"command":"go test"}`}, call{"w", "web_fetch", "{}"}, call{"m", "mcp__a__b", ""}, call{"t", "todo", "{}"}, call{"b", "read", `{"a`}))
		}
		script = append(script, times(pick(random, 1, 1, 1, 1, 4), answer.as(model))...)
		if random.IntN(8) == 0 {
			script = append(script, pick(random, status(503, ""), status(413, ""), status(400, "no image input"), status(400, "no image input"), sse(answer.unfinished(model)...)))
		}
	}
	return script
}

// mixedSession plays turns with orders, hooks, images and changes of mode, and kills the agent between and within them.
func mixedSession(r *rig, random *rand.Rand) {
	r.offer("bash", "diagnostics")
	r.set("context_window", fmt.Sprint(smallWindow))
	r.aside = func(string) http.HandlerFunc {
		return says(r.setup.Model, []string{"MET: yes", "NOT MET: more", "NOT MET: more", "BLOCKED: no"}[len(r.asides)%4])
	}
	r.tools = func(call wire.Request) wire.Outcome {
		if random.IntN(6) == 0 {
			r.limits.Mode, r.limits.Board = pick(random, "agent", "agent", "plan", "chat"), boardWith(pick(random, relayed.TaskPending, relayed.TaskDone))
		}
		if call.Ref == auto.Instructions {
			return wire.Outcome{Text: fmt.Sprintf(`[{"path":"d/AGENTS.md","text":"rule %d"}]`, random.IntN(2))}
		}
		return wire.Outcome{Text: "<&>" + strings.Repeat("x", pick(random, 0, 0, 0, 6000)), IsError: call.Tool == "bash"}
	}
	r.react = func(out wire.AgentOut) bool {
		// The agent waits at each of these, so no request is on its way.
		if (out.Requests != nil || out.Done != nil) && random.IntN(4) == 0 {
			r.stop()
			r.setup.Date += "0"
			for _, call := range out.Requests[:random.IntN(len(out.Requests)+1)] {
				outcome := r.tools(call)
				outcome.Ref = call.Ref
				r.ledger = append(r.ledger, wire.AgentIn{Outcome: &outcome})
			}
		}
		return false
	}
	for turn := range 10 {
		r.limits.Mode = pick(random, r.limits.Mode, "agent")
		r.limits.Context = pick(random, "", "", "a hook's words")
		r.limits.Order = pick(random, nil, nil, encoded(relayed.Order{Goal: new(pick(random, "", "a goal", "a goal", "another"))}), encoded(relayed.Order{Compact: new("")}))
		image := wire.Attached{Name: "a.png", Image: "data:image/png;base64,AAAA"}
		r.tell(wire.AgentIn{Prompt: new(fmt.Sprint("prompt ", turn)), Attached: pick(random, nil, nil, nil, []wire.Attached{image})})
		for r.run().Stop == "" && random.IntN(4) > 0 {
		}
	}
}

// extensions checks that each request is acceptable, and extends the one before unless it opens an epoch. It counts those that do.
func (r *rig) extensions() (count int) {
	r.t.Helper()
	before := ""
	for i, body := range r.sent() {
		accepted(r.t, r.setup.Model.Protocol, body)
		body = strings.TrimSuffix(strings.ReplaceAll(body, cacheMark, ""), "]}")
		if !r.opens[i] {
			if count++; !strings.HasPrefix(body, before) {
				r.t.Fatalf("request %d:\n%s\ndoes not extend:\n%s", i, body, before)
			}
		}
		before = body
	}
	return count
}

func TestEachRequestInAnEpochExtendsTheLast(t *testing.T) {
	eachModel(t, func(t *testing.T, model wire.Model) {
		var requests, extensions int
		met := map[string]bool{}
		for seed := range uint64(8) {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				random := rand.New(rand.NewPCG(seed, 6))
				r := newRig(t, model, mixedScript(random, model)...)
				mixedSession(r, random)
				requests, extensions = requests+len(r.sent()), extensions+r.extensions()
				seen := r.seen()
				equal(t, seen.epochs, 1+len(seen.compactions)+strings.Count(seen.warnings, "refused the images"))
				all := strings.Join(r.sent(), "")
				for _, kind := range []string{
					"The mode is now plan", "From the user's hooks", "Before you finish", "goal is not met yet", "will end the turn", "has been compacted",
					"Diagnostics after", "instructions in", "</untrusted-", neverRan, "are not shown", "The task list:",
				} {
					met[kind] = met[kind] || strings.Contains(all, kind)
				}
			})
		}
		for kind, ok := range met {
			if !ok {
				t.Errorf("no session had %q", kind)
			}
		}
		if t.Logf("%d of %d requests extend another", extensions, requests); extensions < requests*3/4 {
			t.Error("too many requests open an epoch")
		}
	})
}

func TestDroppingImagesBeginsAnEpoch(t *testing.T) {
	model := claude()
	r := newRig(t, model, times(maxImages+2, says(model, "ok"))...)
	for range maxImages + 1 {
		equal(t, r.seen().epochs <= 1, true)
		r.tell(wire.AgentIn{Prompt: new("look"), Attached: []wire.Attached{{Name: "a.png", Image: "data:image/png;base64,AAAA"}}})
		r.run()
	}
	r.stop()
	r.ask("and now")
	equal(t, r.seen().epochs, 2)
	equal(t, strings.Count(r.last(), "AAAA"), maxImages)
	equal(t, r.extensions(), maxImages)
}

// The sample is never edited: every later release must read it, and send the same request.
func TestVersion2Sample(t *testing.T) {
	sample, err := os.ReadFile("testdata/session-v2.json")
	equal(t, err, nil)
	stored := parse[struct {
		Ledger  []wire.AgentIn
		Request json.RawMessage
	}](t, string(sample))
	r := newRig(t, claude(), says(claude(), "ok"))
	r.offer("bash")
	r.answerAsides("MET: yes")
	r.ledger = stored.Ledger
	equal(t, r.ask("thanks").Text, "ok")
	equal(t, r.seen().epochs, 0)
	equal(t, r.last(), string(stored.Request))
	has(t, r.asides[0], "the goal")
}
