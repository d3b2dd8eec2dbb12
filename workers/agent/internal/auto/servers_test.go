package auto

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/workers/catalog/servers"
	"bulkhead/workers/sdk/wire"
)

var finding = wire.Request{Ref: "f", Tool: "find_definition", Args: `{"name":"Sum"}`}

func withServers() Planner {
	p := planner()
	p.Servers, p.AfterEdits = p.Servers.Under(nil), true
	return p
}

func TestServersAreAskedUntilThatIsKnownToBeInVain(t *testing.T) {
	p := withServers()
	want := func(refs string, batch ...wire.Request) {
		t.Helper()
		var got []string
		for _, request := range p.Around(batch) {
			got = append(got, strings.TrimPrefix(request.Ref, "auto/"))
		}
		if strings.Join(got, " ") != refs {
			t.Errorf("got %s, want %s", got, refs)
		}
	}
	const both, checker = "before lsp/before edit after lsp/after", "before edit after"
	want("f read lsp/find/f "+both, finding, on("read", "a"), on("edit", "a.go"))
	want("lsp/before edit lsp/after", on("edit", "a.c"))
	want("edit", on("edit", "a.md"))

	p.Servers.Learn(wire.Outcome{Ref: serverBefore, IsError: true, Text: servers.Absent + " c go\nA hook's words on python"})
	want(checker, on("edit", "a.go"))
	want(both, on("edit", "a.py"))
	p.Servers.Learn(wire.Outcome{Ref: serverBefore, IsError: true})
	want(checker+" f lsp/find/f", on("edit", "a.py"), finding)

	p.Servers = p.Servers.Under(nil) // a new turn
	want(checker, on("edit", "a.go"))
	want(both, on("edit", "a.py"))
	want("lsp", on("lsp", "a.go"))
	want(both, on("edit", "a.go"))

	p.Servers = p.Servers.Under(wire.Settings{servers.Key: {{Value: []byte(`{"auto":false}`)}}})
	want(checker+" f", on("edit", "a.go"), finding)
}

func TestServersLeaveRoomForTheModelsCalls(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(wire.MaxRequests-8, wire.MaxRequests).Draw(t, "n")
		batch := rapid.SliceOfN(rapid.SampledFrom([]wire.Request{finding, on("edit", "a/b.go"), on("bash", "")}), n, n).Draw(t, "batch")
		got := withServers().Around(slices.Clone(batch))
		if len(got) > wire.MaxRequests || !slices.Equal(slices.DeleteFunc(got, func(r wire.Request) bool { return r.Auto }), batch) {
			t.Fatal(got)
		}
	})
}

func TestAServerAddsNothingToARefusedSearch(t *testing.T) {
	outcomes := map[string]wire.Outcome{"f": {}, serverFind + "f": {Text: "a.go:1: function Sum"}}
	if !strings.Contains(Defined(outcomes, "f"), "a.go:1:") {
		t.Error("the control was not told")
	}
	if outcomes["f"] = (wire.Outcome{IsError: true}); Defined(outcomes, "f") != "" {
		t.Error("it was told")
	}
}
