package auto

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/workers/sdk/wire"
)

func on(tool, path string) wire.Request {
	return wire.Request{Ref: tool, Tool: tool, Args: fmt.Sprintf(`{"path":%q}`, path)}
}

func planner() Planner {
	return Planner{Workspace: "/w", Checked: Checked(nil), Asked: map[string]bool{}}
}

func TestAround(t *testing.T) {
	p := planner()
	for _, test := range []struct {
		batch []wire.Request
		want  string
	}{
		{[]wire.Request{on("read", "a.go"), on("edit", "/w/a.md"), on("grep", "."), on("bash", "sub/a.go")}, "read edit grep bash"},
		{[]wire.Request{on("read", "sub/a.go"), on("read", "sub/b.go")}, `read read instructions{"paths":["sub/a.go"]}`},
		{[]wire.Request{on("list_dir", "sub/"), on("read", `sub\c.go`)}, "list_dir read"},
		{[]wire.Request{on("read", "a"), on("edit", "b.go"), on("write", "A.PY"), on("edit", "b.go"), on("bash", "")},
			`read diagnostics{"paths":["A.PY","b.go"],"stage":"before"} edit write edit diagnostics{"paths":["A.PY","b.go"],"stage":"after"} bash`},
	} {
		var got []string
		for _, request := range p.Around(test.batch) {
			if got = append(got, request.Tool); request.Auto {
				got[len(got)-1] += request.Args
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("got %s, want %s", got, test.want)
		}
	}
}

func TestTheModelsCallsStayAsTheyAreWithinOneBatch(t *testing.T) {
	request := rapid.Custom(func(t *rapid.T) wire.Request {
		return on(rapid.SampledFrom([]string{"read", "edit", "bash"}).Draw(t, "tool"), rapid.StringMatching(`([ab]/)?f\.(go|md)`).Draw(t, "path"))
	})
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.SampledFrom([]int{1, 4, wire.MaxRequests - 3, wire.MaxRequests - 2, wire.MaxRequests - 1, wire.MaxRequests}).Draw(t, "n")
		batch := rapid.SliceOfN(request, n, n).Draw(t, "batch")
		got := planner().Around(slices.Clone(batch))
		if len(got) > wire.MaxRequests || !slices.Equal(slices.DeleteFunc(got, func(r wire.Request) bool { return r.Auto }), batch) {
			t.Fatal(got)
		}
	})
}

func TestChecked(t *testing.T) {
	off, on, custom := wire.Setting{Value: []byte(`{"after_edits":false}`)}, wire.Setting{Value: []byte(`{"after_edits":true}`)}, wire.Setting{Value: []byte(`{"zig":{}}`)}
	if Checked([]wire.Setting{off, custom}) != nil || Checked([]wire.Setting{off, on})("a.zig") || !Checked([]wire.Setting{off, on})("a.rs") || !Checked([]wire.Setting{custom})("a.zig") {
		t.Error("the layers are misread")
	}
}

func TestInstructionsAreToldOnceUntilTheyChange(t *testing.T) {
	given := Given{}
	for _, step := range [][2]string{{`\ufeffone\r\ntwo\r\n`, "]\none\ntwo"}, {`\ufeffone\r\ntwo\r\n`, ""}, {"three", "]\nthree"}} {
		got := given.Tell(wire.Outcome{Text: `[{"path":"sub/AGENTS.md","text":"` + step[0] + `"}]` + "\nA hook's words."})
		if !strings.HasSuffix(got, step[1]) || (got == "") != (step[1] == "") {
			t.Errorf("%s: %q", step[0], got)
		}
	}
}

func FuzzOutcomesAndArguments(f *testing.F) {
	f.Add(`[{"path":"a","text":"b"}]`)
	f.Add(`{"path":"a/../b.go"}`)
	f.Fuzz(func(t *testing.T, text string) {
		if (Given{}).Tell(wire.Outcome{Text: text, IsError: true}) != "" {
			t.Fatal("an error was taken for instructions")
		}
		(Given{}).Tell(wire.Outcome{Text: text})
		if got := planner().Around([]wire.Request{{Tool: "edit", Args: text}}); len(got) > 4 {
			t.Fatal(got)
		}
	})
}
