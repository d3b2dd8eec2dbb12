package agent

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"bulkhead/workers/agent/internal/models"
	"bulkhead/workers/sdk/wire"
)

func BenchmarkCatchUp(b *testing.B) {
	setup := wire.Setup{Model: wire.Model{Provider: "anthropic", Protocol: wire.Messages, ID: "some-model"}}
	opening := record{Version: recordVersion, Epoch: newEpoch(setup)}.encode()
	code := strconv.Quote(strings.Repeat("  12\t\tif err := parse(\"input\"); err != nil { return err }\n", 115))
	batches := [][]byte{fmt.Appendf(nil, "{\"message\":{\"message\":%s}}\n{\"prompt\":{\"text\":\"go\"}}\n", opening)}
	for n := range 2500 {
		batches = append(batches, fmt.Appendf(nil, `{"message":{"message":{"v":1,"answer":{"parts":[{"call":{"id":"c%d","name":"read","args":"{}"}}],"stop":"finished"}}}}
{"result":{"ref":"c%[1]d","text":%s}}
`, n, code))
	}
	for b.Loop() {
		s := &session{info: models.Lookup(setup.Model), fingerprint: fingerprint(setup), history: history{taken: map[string]bool{}}}
		for _, batch := range batches {
			s.catchUp(batch)
		}
		if s.unreadable != nil || s.history.encoded != 2500 {
			b.Fatal(s.unreadable, s.history.encoded)
		}
	}
}
