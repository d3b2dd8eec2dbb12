package main

import (
	"strings"
	"testing"

	"bulkhead/cmd/internal/scripted"
)

func TestTablePrintsAMissAsAMiss(t *testing.T) {
	var got strings.Builder
	printTable(&got, rows(), samples{
		{"shell", ours}:  {30, 7, 2},
		{"shell", codex}: {140, 160},
		{"read", ours}:   {5.1},
	})
	const want = `| Median (quartiles) | Bulkhead | Peer | Ratio | Target | Result |
|---|---|---|---|---|---|
| Shell call | 7.0 ms (4.5–18.5) | Codex 150 ms (145–155) | 1/21.4 | at most 1/20 | met |
| File read, against that shell call | 5.1 ms (5.1–5.1) | Codex 150 ms (145–155) | 1/29.4 | at most 1/30 | **MISSED** |

Targets: 1 met, 1 missed.
`
	if got.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", &got, want)
	}
}

func TestAFailedCallIsNotTimed(t *testing.T) {
	script := follow([]step{read(3)})
	for result, status := range map[string]int{lastLine(3): 0, "permission denied": 400} {
		r := scripted.Request{Tools: []scripted.Tool{{Name: "read"}}, Calls: []scripted.Call{{Result: result}}}
		if got := script(&r).Status; got != status {
			t.Errorf("after %q: status %d, want %d", result, got, status)
		}
	}
}
