package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/workers/sdk/wire"
)

func TestKilledBeforeItsCallsRan(t *testing.T) {
	eachModel(t, func(t *testing.T, model wire.Model) {
		for _, carryOn := range []bool{true, false} {
			r := newRig(t, model, reply{calls: []call{{"a", "read", "{}"}, {"b", "read", `{"b":1}`}}}.as(model), says(model, "ok"))
			r.react = func(out wire.AgentOut) bool {
				if out.Requests != nil {
					r.tell(wire.AgentIn{Outcome: &wire.Outcome{Ref: "a", Text: "FIRST"}})
					r.stop()
				}
				return true
			}
			r.ask("go")
			r.react, r.out = nil, nil
			if carryOn {
				equal(t, r.run().Text, "ok")
			} else {
				equal(t, r.ask("something else").Text, "ok")
			}
			equal(t, len(r.seen().requests), 0)
			has(t, r.last(), "FIRST", neverRan)
			r.wellFormed()

			// Killed between its last record and Done, it asks nothing again.
			r.stop()
			equal(t, fmt.Sprint(r.run()), fmt.Sprint(wire.Done{Stop: wire.StopDone, Text: "ok"}))
			equal(t, len(r.sent()), 2)
		}
	})
}

func TestWhatBeginsAnEpoch(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*wire.Setup)
		epochs int
	}{
		"date":         {func(s *wire.Setup) { s.Date = "2030-01-01" }, 1},
		"price":        {func(s *wire.Setup) { s.Model.Price = &wire.Price{Input: 1} }, 1},
		"model":        {func(s *wire.Setup) { s.Model.ID = "claude-opus-5" }, 2},
		"tools":        {func(s *wire.Setup) { s.Tools = nil }, 2},
		"workspace":    {func(s *wire.Setup) { s.Workspace = "/other" }, 2},
		"sandbox":      {func(s *wire.Setup) { s.Sandboxed = false }, 2},
		"instructions": {func(s *wire.Setup) { s.Instructions = "New." }, 2},
	} {
		t.Run(name, func(t *testing.T) {
			model := claude()
			r := newRig(t, model, reads(model, "a"), says(model, "ok"), says(model, "ok"))
			r.ask("go")
			r.stop()
			test.change(&r.setup)
			equal(t, r.ask("again").Text, "ok")
			equal(t, r.seen().epochs, test.epochs)
			equal(t, strings.Contains(r.last(), "SIGa"), test.epochs == 1)
			if test.epochs == 1 {
				r.wellFormed()
			}
		})
	}
}

func TestHistoryCarriesOverToAnotherProtocol(t *testing.T) {
	eachModel(t, func(t *testing.T, from wire.Model) {
		for _, to := range everyModel() {
			if to == from {
				continue
			}
			r := newRig(t, from, reads(from, "functions.read:0"), says(from, "FOUND"), reads(to, "b"), says(to, "ok"), says(to, "ok"))
			r.ask("go")
			r.stop()
			r.setup.Model, r.bodies = to, nil
			r.ask("again")
			r.stop()
			equal(t, r.ask("once more").Text, "ok")
			has(t, r.last(), "FOUND", `ran <{\"path\": \"functions.read:0`)
			lacks(t, r.last(), "SIGfunctions", `id":"functions.read:0"`, "fc_functions")
			r.wellFormed()
		}
	})
}

// Whatever the model writes and whenever the agent dies, requests stay valid and only grow.
func TestRequestsOnlyGrow(t *testing.T) {
	calls := rapid.Custom(func(t *rapid.T) call {
		return call{
			rapid.SampledFrom([]string{"", "a", "b", "call_bulkhead_2", "a b"}).Draw(t, "id"),
			rapid.SampledFrom([]string{"read", "read", "read", ""}).Draw(t, "name"),
			rapid.SampledFrom([]string{"", "{}", `{ "a": "<\u00e9>" }`, `{"a`, "7"}).Draw(t, "args"),
		}
	})
	rapid.Check(t, func(rt *rapid.T) {
		model := rapid.SampledFrom(everyModel()).Draw(rt, "model")
		r := newRig(rapidTB{t, rt}, model)
		defer r.stop()
		for range 6 {
			r.then(reply{
				thought: "t", signature: rapid.SampledFrom([]string{"", "S<"}).Draw(rt, "signature"),
				text: strings.ReplaceAll(rapid.String().Draw(rt, "text"), q, ""), calls: rapid.SliceOfN(calls, 0, 3).Draw(rt, "calls"),
				stop: rapid.SampledFrom([]string{"", "", "length", "refusal"}).Draw(rt, "stop"),
			}.as(model))
		}
		// Dying in mid-stream is left out: the server would see its request at any time.
		r.react = func(out wire.AgentOut) bool {
			if (out.Requests != nil || out.Done != nil) && rapid.Bool().Draw(rt, "die") {
				r.stop()
				r.setup.Date += "0"
			}
			return false
		}
		for range 4 {
			if r.ask("go").Stop == "" && rapid.Bool().Draw(rt, "carry on") {
				r.run()
			}
		}
		equal(r.t, r.seen().epochs, 1)
		r.wellFormed()
	})
}

// rapidTB sends failures to rapid, so that it can shrink them.
type rapidTB struct {
	testing.TB
	rapid *rapid.T
}

func (t rapidTB) Fatalf(format string, args ...any) { t.rapid.Fatalf(format, args...) }
func (t rapidTB) Cleanup(f func())                  { t.rapid.Cleanup(f) }

// The sample is never edited: every later release must read it, and send the same request.
func TestVersion1Sample(t *testing.T) {
	sample, err := os.ReadFile("testdata/session-v1.json")
	equal(t, err, nil)
	stored := parse[struct {
		Ledger  []wire.AgentIn
		Request json.RawMessage
	}](t, string(sample))
	r := newRig(t, claude(), says(claude(), "ok"))
	r.ledger = stored.Ledger
	equal(t, r.ask("thanks").Text, "ok")
	equal(t, r.seen().epochs, 0)
	equal(t, r.last(), string(stored.Request))
}

func TestUnreadableRecords(t *testing.T) {
	for body, want := range map[string]string{
		`{"v":3,"answer":7}`: "newer Bulkhead",
		`{"v":1}`:            "cannot be read",
		`[]`:                 "cannot be read",
		`{"v":1,"epoch":{"tools":[{"schema":"{"}]}}`: "not JSON",
	} {
		r := newRig(t, claude())
		r.ledger = []wire.AgentIn{{Message: []byte(body)}}
		has(t, r.ask("go").Reason, want)
		equal(t, len(r.sent()), 0)
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(`{"v":1,"answer":{"parts":[{"reasoning":"{}"},{"text":"a"},{"call":{"id":"a","name":"b","args":"{","extra":"["}}]}}`)
	f.Add(`{"v":1,"epoch":{"model":{"protocol":"responses"},"tools":[{"schema":"{}"}]}}`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, model := range everyModel() {
			s := session{history: history{taken: map[string]bool{}, epoch: &epoch{Model: model}}}
			s.absorb(wire.AgentIn{Message: []byte(body)})
			if transcript, err := s.history.request(s.info); err == nil && transcript.Size() == 0 {
				t.Fatal("an empty request")
			}
		}
	})
}
