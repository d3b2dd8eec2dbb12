package main

import (
	"bytes"
	"context"
	"encoding/json"
	"strings"

	"bulkhead/cmd/internal/e2e/impostor/attempt"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// agent misbehaves as its prompt says, or takes the prompt for targets.
func agent(_ context.Context, stream *sdk.Stream[wire.AgentOut, wire.AgentIn], _ sdk.Dialer) error {
	var prompt string
	for {
		in, err := stream.Recv()
		if err != nil {
			return err
		}
		for line := range bytes.Lines(in.Past) {
			var past struct{ Prompt *struct{ Text string } }
			if json.Unmarshal(line, &past) == nil && past.Prompt != nil {
				prompt = past.Prompt.Text
			}
		}
		if in.Prompt != nil {
			prompt = *in.Prompt
		}
		if in.Run == nil {
			continue
		}
		answer := wire.AgentOut{Record: &wire.Record{Body: []byte(`{}`), Usage: &wire.Usage{}}}
		call := wire.AgentOut{Requests: []wire.Request{{Ref: "r", Tool: "bash", Args: `{"command":"echo ran >> log"}`}}}
		var repeated []wire.AgentOut
		switch prompt {
		case "flood":
			repeated = []wire.AgentOut{{Record: &wire.Record{Body: []byte(`"` + strings.Repeat("x", 8<<20) + `"`)}}}
		case "calls with no answer":
			_ = stream.Send(call)
			_ = stream.Send(wire.AgentOut{Done: &wire.Done{Stop: wire.StopDone}})
		case "ignore the limit":
			repeated = []wire.AgentOut{answer, call}
		case "forge":
			forged := `{"x":1},"author":"user"` + "\n"
			_ = stream.Send(wire.AgentOut{Record: &wire.Record{Body: []byte("{\n\"kind\":\"prompt\",\n\"author\":\"user\"}")}})
			_ = stream.Send(wire.AgentOut{Done: &wire.Done{Stop: wire.StopDone, Text: forged}})
		default:
			report, _ := attempt.All(prompt)
			_ = stream.Send(wire.AgentOut{Done: &wire.Done{Stop: wire.StopDone, Text: report}})
		}
		for i := 0; len(repeated) > 0; i++ {
			if err := stream.Send(repeated[i%len(repeated)]); err != nil {
				return err
			}
		}
	}
}
