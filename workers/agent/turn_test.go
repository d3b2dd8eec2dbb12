package agent

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"bulkhead/workers/sdk/wire"
)

func times(n int, handler http.HandlerFunc) []http.HandlerFunc {
	return slices.Repeat([]http.HandlerFunc{handler}, n)
}

// manyReads differ, so that the model is not stuck.
func manyReads(model wire.Model, n int) (script []http.HandlerFunc) {
	for i := range n {
		script = append(script, reads(model, fmt.Sprint("f", i)))
	}
	return script
}

func TestFailuresThatAreNotRetried(t *testing.T) {
	const key = "the key from ANTHROPIC_API_KEY was rejected\nCheck it."
	for _, test := range []struct {
		answer http.HandlerFunc
		want   string
	}{
		{status(401, key, wire.GatewayHeader, wire.GatewayFatal), key},
		{status(502, "x509: certificate signed by unknown authority", wire.GatewayHeader, wire.GatewayUnreachable), "set ca_file"},
		{status(401, "no", wire.AskedHeader, "h", wire.KeySourceHeader, "MY_KEY", wire.KeySentHeader, "true"), "h rejected the key from MY_KEY"},
		{status(307, "", wire.AskedHeader, "h", "Location", "/elsewhere"), `redirect (307) to "/elsewhere"`},
		{status(401, `{"error":{"message":"bad key"}}`), "401: bad key"},
		{status(404, `{"error":"no such model"}`), "no such model\nCheck --model"},
		{status(400, `[{"error":{"code":400,"message":"bad field"}}]`), "400: bad field"},
		{status(429, `{"error":{"code":"insufficient_quota","message":"no credit"}}`), "spending limit"},
		{status(500, "broken", "X-Should-Retry", "false"), "500: broken"},
		{status(429, "later", "Retry-After", "7200"), "wait of 2h"},
		{status(400, `{"error":{"message":"prompt is too long: 210000 tokens > 200000 maximum"}}`), "no longer fits"},
		{status(400, `{"error":{"code":400,"message":"request exceeds the available context size"}}`), "no longer fits"},
		{sse(`{"type":"response.failed","response":{"error":{"code":"context_length_exceeded","message":"x"}}}`), "no longer fits"},
		{sse(`{"type":"error","code":"invalid_prompt","message":"no good"}`), "no good"},
		{status(200, "<html>Sign in</html>", "Content-Type", "text/html"), "not a stream"},
	} {
		r := newRig(t, gpt(), test.answer)
		done := r.ask("go")
		equal(t, done.Stop, wire.StopFailed)
		has(t, done.Reason, test.want)
		equal(t, len(r.sent()), 1)
	}
}

func TestRetryBudgets(t *testing.T) {
	model := claude()
	busy, cut, ok := status(529, "busy"), sse(reply{text: "half"}.unfinished(model)...), times(1, says(model, "ok"))
	down := status(502, "connection refused", wire.GatewayHeader, wire.GatewayUnreachable)
	for name, test := range map[string]struct {
		script   []http.HandlerFunc
		requests int
		stop     wire.Stop
	}{
		"transient":                 {times(20, busy), 9, wire.StopFailed},
		"cut":                       {times(20, cut), 5, wire.StopFailed},
		"a healthy wire refills":    {slices.Concat(times(8, busy), times(1, cut), times(8, busy), ok), 18, wire.StopDone},
		"but not for ever":          {slices.Repeat([]http.HandlerFunc{busy, cut}, 20), 10, wire.StopFailed},
		"an answer refills both":    {slices.Concat(times(4, cut), times(1, reads(model, "a")), times(4, cut), ok), 10, wire.StopDone},
		"never answered":            {times(20, down), 3, wire.StopFailed},
		"down after it has been up": {slices.Concat(times(1, reads(model, "a")), times(8, down), ok), 10, wire.StopDone},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, model, test.script...)
			equal(t, r.ask("go").Stop, test.stop)
			equal(t, len(r.sent()), test.requests)
		})
	}
}

func TestRetryDelays(t *testing.T) {
	for _, test := range []struct {
		answer      http.HandlerFunc
		first, last [2]int64
	}{
		{status(503, ""), [2]int64{500, 625}, [2]int64{36_000, 45_000}},
		{status(429, ""), [2]int64{3000, 3750}, [2]int64{72_000, 90_000}},
		{status(429, "", "Retry-After", "7"), [2]int64{7000, 7000}, [2]int64{7000, 7000}},
		{status(503, "", "Retry-After", "7", "Retry-After-Ms", "20"), [2]int64{20, 20}, [2]int64{20, 20}},
	} {
		r := newRig(t, claude(), times(9, test.answer)...)
		has(t, r.ask("go").Reason, "Gave up after 9 attempts")
		for i, bounds := range map[int][2]int64{0: test.first, 7: test.last} {
			retry := r.seen().retries[i]
			equal(t, retry.Attempt, i+1)
			equal(t, retry.DelayMS, min(max(retry.DelayMS, bounds[0]), bounds[1]))
		}
	}
}

func TestAStalledStreamIsGivenUp(t *testing.T) {
	model := claude()
	r := newRig(t, model, append(times(1, hang(reply{text: "half"}.unfinished(model)...)), times(4, says(model, "ok"))...)...)
	r.pace.stall, r.pace.heartbeat = 2*time.Second, 10*time.Millisecond
	equal(t, r.ask("go").Text, "ok")
	has(t, r.seen().retries[0].Reason, "sent nothing")
	equal(t, slices.ContainsFunc(r.out, func(out wire.AgentOut) bool { return fmt.Sprint(out) == fmt.Sprint(wire.AgentOut{}) }), true)
}

func TestLimits(t *testing.T) {
	model := claude()
	for requests, limits := range map[int]wire.Run{2: {MaxRequests: 2}, 0: {}, 3: {MaxRequests: 9, MaxCost: 0.002}} {
		r := newRig(t, model, times(9, reads(model, "a"))...)
		r.limits = limits
		equal(t, r.ask("go").Stop, wire.StopLimit)
		equal(t, len(r.sent()), requests)
		r.wellFormed()
	}
}

func TestCallsBeyondOneBatchDoNotRun(t *testing.T) {
	model := chat("compatible")
	r := newRig(t, model, reply{calls: slices.Repeat([]call{{"a", "read", "{}"}}, wire.MaxRequests+1)}.as(model), says(model, "ok"))
	equal(t, r.ask("go").Text, "ok")
	equal(t, r.seen().batches, 1)
	equal(t, len(r.seen().requests), wire.MaxRequests)
	has(t, r.last(), "at most 128 calls")
	r.wellFormed()
}

func TestInterruptInEveryState(t *testing.T) {
	eachModel(t, func(t *testing.T, model wire.Model) {
		asked := make(chan struct{})
		silent := func(_ http.ResponseWriter, request *http.Request) { close(asked); <-request.Context().Done() }
		half := reply{thought: "UNSIGNED", text: "HALF", calls: []call{{"HALF", "read", "{}"}}}
		r := newRig(t, model, silent, hang(half.unfinished(model)...), status(503, ""), reads(model, "a"), says(model, "ok"))
		r.pace = pace{time.Hour, time.Hour, func(time.Duration) <-chan time.Time { return nil }}
		r.start()
		go func(link *fakeLink) { <-asked; link.in <- wire.AgentIn{Interrupt: true} }(r.link)
		equal(t, r.ask("before any byte").Stop, wire.StopInterrupted)
		r.react = func(out wire.AgentOut) bool {
			if out.Text == "HA" || out.Retry != nil || out.Requests != nil {
				r.tell(wire.AgentIn{Interrupt: true})
			}
			return true
		}
		for _, state := range []string{"streaming", "backing off", "awaiting"} {
			equal(t, r.ask(state).Stop, wire.StopInterrupted)
		}
		// The outcome comes after Done, and even after the next turn has begun.
		r.tell(wire.AgentIn{Interrupt: true})
		r.tell(wire.AgentIn{Prompt: new("go on")})
		r.tell(wire.AgentIn{Run: &r.limits})
		r.tell(wire.AgentIn{Outcome: &wire.Outcome{Ref: "a", Text: "LATE", IsError: true}})
		for out := range r.link.out {
			if out.Done != nil {
				equal(t, out.Done.Text, "ok")
				break
			}
		}
		has(t, r.last(), "LATE")
		lacks(t, r.last(), "HALF", "UNSIGNED")
		r.wellFormed()
	})
}

func TestConnectionsAreKeptAlive(t *testing.T) {
	model := claude()
	r := newRig(t, model, append(manyReads(model, 50), says(model, "ok"))...)
	equal(t, r.ask("go").Text, "ok")
	r.mu.Lock()
	defer r.mu.Unlock()
	equal(t, r.dials < 25, true)
}

// BenchmarkCall is one round from the model through the agent and back, over
// yamux, with a hundred 2 KB calls in the history.
func BenchmarkCall(b *testing.B) {
	model := claude()
	model.ID = "unlisted" // so that it is never compacted
	r := newRig(b, model)
	for i := range 100 {
		r.then(reply{calls: []call{{fmt.Sprint("c", i), "read", fmt.Sprintf(`{"path":"%01000d"}`, i)}}}.as(model))
	}
	r.limits.MaxRequests = 100
	r.ask("go")
	r.limits.MaxRequests = 1
	next := manyReads(model, 7)
	for n := 0; b.Loop(); n++ {
		r.bodies = nil
		r.then(next[n%len(next)])
		equal(b, r.run().Stop, wire.StopLimit)
	}
	b.ReportMetric(float64(len(r.last())), "bytes/request")
}
