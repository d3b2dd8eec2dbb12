package agent

import (
	"fmt"
	"math"
	"net/http"
	"strings"
	"testing"

	"bulkhead/workers/sdk/wire"
)

func TestParallelCallsThenAnAnswer(t *testing.T) {
	eachModel(t, func(t *testing.T, model wire.Model) {
		first := reply{thought: "Let me see", text: "Reading. ", calls: []call{{"a", "read", `{"path":"é"}`}, {"b", "read", `{"path":"b"}`}}}
		r := newRig(t, model, first.as(model), says(model, "Fixed."))
		r.setup.Instructions = "\ufeffUse tabs.\r\nAlways."
		equal(t, fmt.Sprint(r.ask("fix it")), fmt.Sprint(wire.Done{Stop: wire.StopDone, Text: "Fixed."}))
		seen := r.seen()
		equal(t, seen.text, "Reading. Fixed.")
		equal(t, seen.reasoning, "Let me see")
		equal(t, seen.batches, 1)
		equal(t, [2]wire.Request(seen.requests), [2]wire.Request{{Ref: "a", Tool: "read", Args: `{"path":"é"}`}, {Ref: "b", Tool: "read", Args: `{"path":"b"}`}})
		seen.usage.Cost, seen.usage.Unpriced = 0, false
		equal(t, seen.usage, wire.Usage{Requests: 2, InputTokens: 200, CacheReadTokens: 2000, OutputTokens: 40})
		has(t, r.last(), `ran <{\"path\":\"é\"}>`, `\n\nUse tabs.\nAlways.`, "Your tools run in a sandbox")
		lacks(t, r.last(), "Let me see", "rs_1", "fc_a") // unsigned, and so are the ids that would need it
		r.wellFormed()
	})
}

func TestTwoCallsAtIndexZeroBothRun(t *testing.T) {
	for _, ids := range [][2]string{{"call_1", "call_2"}, {"", ""}, {"same", "same"}} {
		at0 := func(id, path string) string {
			return delta(fmt.Sprintf(`"tool_calls":[{"id":%q,"index":0,"function":{"name":"read","arguments":"{\"path\":\"%s\"}"}}]`, id, path))
		}
		model := chat("ollama")
		r := newRig(t, model, sse(at0(ids[0], "a"), at0(ids[1], "b"), chatStop, "[DONE]"), says(model, "ok"))
		equal(t, r.ask("go").Stop, wire.StopDone)
		requests := r.seen().requests
		equal(t, len(requests), 2)
		equal(t, requests[0].Args+requests[1].Args, `{"path":"a"}{"path":"b"}`)
		r.wellFormed()
	}
}

func TestMissingArgumentsAreEmptyAndBrokenOnesNeverRun(t *testing.T) {
	eachModel(t, func(t *testing.T, model wire.Model) {
		calls := []call{{"missing", "read", ""}, {"name", "read <|channel|>", "{}"}}
		deep := `{"a":` + strings.Repeat("[", 50) + strings.Repeat("]", 50) + "}"
		for i, args := range []string{`{"path":"a`, `[1]`, `{"a":1,"a":2}`, `{"a":"\ud800"}`, `{}{}`, deep} {
			calls = append(calls, call{fmt.Sprint("broken", i), "read", args})
		}
		r := newRig(t, model, reply{calls: calls}.as(model), says(model, "ok"))
		equal(t, r.ask("go").Stop, wire.StopDone)
		equal(t, len(r.seen().requests), 1)
		equal(t, r.seen().requests[0], wire.Request{Ref: "missing", Tool: "read", Args: "{}"})
		equal(t, strings.Count(r.last(), "The call did not run"), 7)
		has(t, r.seen().warnings, "broken call to read")
		r.wellFormed()
	})
}

func TestACallCutByTheTokenLimitNeverRuns(t *testing.T) {
	eachModel(t, func(t *testing.T, model wire.Model) {
		for _, args := range []string{"", `{"pa`} {
			cut := reply{calls: []call{{"whole", "read", "{}"}, {"cut", "read", args}}, stop: "length"}
			r := newRig(t, model, cut.as(model), says(model, "ok"))
			equal(t, r.ask("go").Stop, wire.StopDone)
			equal(t, len(r.seen().requests), 1)
			has(t, r.last(), "smaller calls")
			r.wellFormed()
		}
	})
}

func TestStops(t *testing.T) {
	eachModel(t, func(t *testing.T, model wire.Model) {
		r := newRig(t, model, reply{text: "half", stop: "length"}.as(model),
			reply{calls: []call{{"a", "read", "{}"}}, stop: "refusal"}.as(model),
			reply{thought: "only", signature: "SIG"}.as(model), says(model, "ok"))
		done := r.ask("one")
		equal(t, done.Stop, wire.StopLimit)
		equal(t, done.Text, "half")
		done = r.ask("two")
		equal(t, done.Stop, wire.StopFailed)
		has(t, done.Reason, "refused")
		equal(t, fmt.Sprint(r.ask("three")), fmt.Sprint(wire.Done{Stop: wire.StopDone}))
		has(t, r.seen().warnings, "empty")
		equal(t, r.ask(" ").Text, "ok")
		equal(t, len(r.seen().requests), 0)
		lacks(t, r.last(), "SIG")
		r.wellFormed()
	})
}

func TestPartialAnswersAreDroppedAndRetried(t *testing.T) {
	eachModel(t, func(t *testing.T, model wire.Model) {
		partial := reply{text: "PARTIAL", calls: []call{{"HALF", "read", "{}"}}}.unfinished(model)
		for _, ending := range [][]string{nil, {"[DONE]"}, {`{"type":"mess`}, {`{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`}} {
			r := newRig(t, model, sse(append(partial[:len(partial):len(partial)], ending...)...), says(model, "whole"), says(model, "more"))
			equal(t, fmt.Sprint(r.ask("go")), fmt.Sprint(wire.Done{Stop: wire.StopDone, Text: "whole"}))
			r.ask("again")
			equal(t, len(r.seen().retries), 1)
			equal(t, len(r.seen().requests), 0)
			equal(t, r.sent()[0], r.sent()[1])
			lacks(t, r.last(), "PARTIAL", "HALF")
		}
	})
}

func TestReasoningContentGoesBackOnlyWhereItIsNeeded(t *testing.T) {
	asked := chat("compatible")
	asked.EchoReasoning = true
	for model, echoed := range map[wire.Model]bool{chat("deepseek"): true, asked: true, chat("groq"): false, chat("compatible"): false} {
		r := newRig(t, model, reads(model, "a"), says(model, "ok"))
		r.ask("go")
		equal(t, strings.Contains(r.last(), `"reasoning_content":"hm <b>"`), echoed)
		equal(t, strings.Contains(r.last(), `reasoning_`), echoed)
	}
}

func TestThoughtSignatureGoesBackUnchanged(t *testing.T) {
	const extra = `"extra_content":{"google":{"thought_signature":"Cs+/\u003d<="}}`
	model := chat("gemini")
	r := newRig(t, model, sse(delta(`"tool_calls":[{`+extra+`,"id":"","function":{"name":"read","arguments":"{}"}}]`), chatStop), says(model, "ok"), says(model, "ok"))
	r.ask("go")
	r.stop()
	r.ask("again")
	has(t, r.last(), extra)
	r.wellFormed()
}

func TestSignedReasoningGoesBackUnchanged(t *testing.T) {
	for model, want := range map[wire.Model]string{
		claude():           `[{"type":"thinking","thinking":"hm <b>","signature":"SIGa"},{"type":"tool_use"`,
		gpt():              `{"id":"rs_1","type":"reasoning","summary":[],"encrypted_content":"SIGa"},{"type":"function_call","id":"fc_a"`,
		chat("openrouter"): `"reasoning_details":[{"type":"reasoning.text","format":"anthropic-claude-v1","index":0,"text":"hm <b>","signature":"SIGa"}]`,
	} {
		r := newRig(t, model, reads(model, "a"), says(model, "ok"))
		r.ask("go")
		has(t, r.last(), want)
	}
}

func TestCacheMarks(t *testing.T) {
	eachModel(t, func(t *testing.T, model wire.Model) {
		r := newRig(t, model, reads(model, "a"), reads(model, "b"), reads(model, "c"), says(model, "ok"))
		r.ask("go")
		switch model.Provider {
		case "anthropic", "openrouter":
			equal(t, strings.Count(r.last(), cacheMark), 3)
			has(t, r.last(), `\n"`+cacheMark, `b\"}>"`+cacheMark, `c\"}>"`+cacheMark+"}]}]}")
		case "openai":
			has(t, r.last(), `"prompt_cache_key":"bulkhead-`, `"store":false`, `"strict":false`)
			fallthrough
		default:
			lacks(t, r.last(), "cache_control")
		}
	})
}

func TestOllamaTruncationWarning(t *testing.T) {
	for counted, warned := range map[int]bool{4096: true, 4095: true, 2500: true, 9000: false, 8192: false, 10: false} {
		usage := fmt.Sprintf(`{"choices":[],"usage":{"prompt_tokens":%d,"completion_tokens":1}}`, counted)
		r := newRig(t, chat("ollama"), sse(delta(`"content":"ok"`), chatStop, usage, "[DONE]"))
		r.ask(strings.Repeat("the ", 8200))
		equal(t, strings.Contains(r.seen().warnings, "OLLAMA_CONTEXT_LENGTH"), warned)
	}
}

func TestCost(t *testing.T) {
	priced := chat("openrouter")
	priced.Price = &wire.Price{Input: 1, Output: 2, CacheRead: 0.5}
	billed := sse(delta(`"content":"ok"`), chatStop, `{"usage":{"prompt_tokens":10,"completion_tokens":5,"cost":0.25}}`)
	for _, test := range []struct {
		model  wire.Model
		script []http.HandlerFunc
		cost   float64
	}{
		{claude(), []http.HandlerFunc{says(claude(), "ok")}, (100*3 + 1000*0.3 + 20*15) / 1e6},
		{claude(), []http.HandlerFunc{sse(reply{}.unfinished(claude())...), says(claude(), "ok")}, (200*3 + 2000*0.3 + 21*15) / 1e6},
		{gpt(), []http.HandlerFunc{says(gpt(), "ok")}, (100*1.75 + 1000*0.175 + 20*14) / 1e6},
		{chat("openrouter"), []http.HandlerFunc{billed}, 0.25},
		{priced, []http.HandlerFunc{billed}, 20 / 1e6},
		{chat("compatible"), []http.HandlerFunc{billed}, 0},
	} {
		r := newRig(t, test.model, test.script...)
		r.limits.MaxCost = 5
		equal(t, r.ask("go").Stop, wire.StopDone)
		seen := r.seen()
		equal(t, math.Round(seen.usage.Cost*1e9), math.Round(test.cost*1e9))
		equal(t, seen.usage.Unpriced, test.cost == 0)
		equal(t, strings.Contains(seen.warnings, "cost limit cannot be kept"), test.cost == 0)
	}
}

func TestHostileStreamsAreBounded(t *testing.T) {
	flood := func(piece func(int) string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			for i := 0; ; i++ {
				if _, err := fmt.Fprint(w, piece(i)); err != nil {
					return
				}
			}
		}
	}
	filler := strings.Repeat("x", 1<<16)
	for name, piece := range map[string]func(int) string{
		"one line":  func(int) string { return filler },
		"one event": func(int) string { return "data: " + filler + "\n" },
		"text":      func(int) string { return "data: " + delta(`"content":"`+filler+`"`) + "\n\n" },
		"reasoning": func(int) string { return "data: " + delta(`"reasoning":"`+filler+`"`) + "\n\n" },
		"calls": func(i int) string {
			return "data: " + delta(fmt.Sprintf(`"tool_calls":[{"index":%d}]`, i<<20)) + "\n\n"
		},
	} {
		t.Run(name, func(t *testing.T) {
			model := chat("compatible")
			r := newRig(t, model, flood(piece), says(model, "ok"))
			has(t, r.ask("go").Reason, "too large")
			equal(t, r.ask("again").Text, "ok")
		})
	}
}

func TestStreamsAsServersReallyWriteThem(t *testing.T) {
	body := "\ufeffdata:" + delta(`"content":"ok"`) + "\r\n\r\n: comment\r\n\r\ndata:\r\n\r\nevent: x\r\ndata: " + chatStop
	r := newRig(t, chat("compatible"), status(200, body))
	equal(t, fmt.Sprint(r.ask("go")), fmt.Sprint(wire.Done{Stop: wire.StopDone, Text: "ok"}))
}
