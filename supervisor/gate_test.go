package supervisor

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/policy"
	"bulkhead/supervisor/internal/api"
	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/spec"
	"bulkhead/workers/sdk/wire"
)

func TestEveryToolHasARowADescriptionAndASchema(t *testing.T) {
	for _, tool := range spec.Tools() {
		_, known := policy.Tool(tool.Name)
		_, schemaErr := new(schemas).of(tool)
		if !known || tool.Description == "" || schemaErr != nil {
			t.Errorf("%s: row %v, %v", tool.Name, known, schemaErr)
		}
	}
}

func TestCanonicalArguments(t *testing.T) {
	for _, c := range []struct{ tool, written, want string }{
		{"list_dir", "", `{}`},
		{"list_dir", "null", `{}`},
		{"read", ` {"path":"\u0061<\u00e9", "limit":2.0, "offset":null}`, `{"limit":2,"path":"a<é"}`},
		{"multi_edit", `{"path":"p","edits":[{"old_string":"a","new_string":"","replace_all":null}]}`, `{"edits":[{"new_string":"","old_string":"a"}],"path":"p"}`},
		{"read", `{"path":"a","p\u0061th":"b"}`, "!duplicate"},
		{"multi_edit", `{"path":"p","edits":[{"old_string":"a","new_string":"b","new_string":"c"}]}`, "!duplicate"},
		{"multi_edit", `{"path":"p","edits":[{"old_string":"a","new_string":"b","NEW_STRING":"c"}]}`, "!NEW_STRING"},
		{"write", `{"path":"a"}`, "!content"},
		{"read", `{"path":"a","limit":"5"}`, "!limit"},
		{"read", `{"path":"a"}{"path":"b"}`, "!well-formed"},
		{"read", "{\"path\":\"\xff\"}", "!UTF-8"},
		{"read", `["a"]`, "!object"},
		{"read", strings.Repeat(" ", maxArgs+1), "!limit"},
	} {
		tool := toolNamed(c.tool)
		got, err := new(schemas).canonical(tool, c.written)
		if part, refused := strings.CutPrefix(c.want, "!"); refused && (err == nil || !strings.Contains(err.Error(), part)) || !refused && string(got) != c.want {
			t.Errorf("%.80s: got %s, %v; want %s", c.written, got, err, c.want)
		}
	}
}

func FuzzCanonical(f *testing.F) {
	f.Add(`{"command":"ls \u2028","timeout":1e2}`)
	f.Add(`{"command":"a","Command":"b"}`)
	tool := toolNamed("bash")
	var known schemas
	f.Fuzz(func(t *testing.T, written string) {
		once, err := known.canonical(tool, written)
		if err != nil {
			return
		}
		if twice, err := known.canonical(tool, string(once)); err != nil || !bytes.Equal(once, twice) {
			t.Fatalf("%s became %s, %v", once, twice, err)
		}
		// A lenient reader, such as a worker, takes both forms alike.
		var before, after catalog.BashArgs
		if err := errors.Join(json.Unmarshal([]byte(written), &before), json.Unmarshal(once, &after)); err != nil || before != after {
			t.Fatalf("%+v became %+v, %v", before, after, err)
		}
	})
}

func TestWritesRunAloneAndReadsTogether(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tools := rapid.SliceOfN(rapid.SampledFrom([]string{"read", "grep", "edit", "bash"}), 1, maxTogether).Draw(t, "tools")
		alone := func(i int) bool { return tools[i] == "edit" || tools[i] == "bash" }
		requests := make([]wire.Request, len(tools))
		// Neighbouring reads wait for one another, and so finish only if they run together.
		meet := make([]*sync.WaitGroup, len(tools))
		for i, tool := range tools {
			if requests[i].Tool, meet[i] = tool, new(sync.WaitGroup); i > 0 && !alone(i) && !alone(i-1) {
				meet[i] = meet[i-1]
			}
			meet[i].Add(1)
		}
		var mu sync.Mutex
		finished := map[int]bool{}
		err := schedule(requests, new(site).together, func(i int) (err error) {
			meet[i].Done()
			meet[i].Wait()
			mu.Lock()
			defer mu.Unlock()
			for other := range tools {
				if (alone(i) || alone(other)) && finished[other] != (other < i) {
					err = errors.New("a write did not keep its place")
				}
			}
			finished[i] = true
			return err
		})
		if err != nil || len(finished) != len(tools) {
			t.Fatalf("%d finished: %v", len(finished), err)
		}
	})
}

func TestARoleCapsWhatAClientMayAsk(t *testing.T) {
	empty := ""
	for name, c := range map[string]struct {
		request api.Request
		least   api.Role
	}{
		"status": {api.Request{Status: true}, api.Caller},
		"once":   {api.Request{Answer: &api.Answer{Choice: api.Once}}, api.Approver},
		"always": {api.Request{Answer: &api.Answer{Choice: api.Always}}, api.Owner},
		"exec":   {api.Request{Exec: &wire.ExecIn{EOF: true}}, api.Owner},
		"trust":  {api.Request{Trust: &empty}, api.Owner},
	} {
		for _, role := range []api.Role{api.Caller, api.Approver, api.Owner} {
			s := &server{console: newConsole(io.Discard), role: role, stackErr: errors.New("no settings"), feed: func(wire.ExecIn) {}}
			err := s.handle(t.Context(), c.request)
			if refused := err != nil && strings.Contains(err.Error(), "role"); refused != (role < c.least) {
				t.Errorf("%s as role %d: %v", name, role, err)
			}
		}
	}
}

// toolNamed is the zero Tool for a name that the catalog lacks.
func toolNamed(name string) spec.Tool {
	for _, tool := range spec.Tools() {
		if tool.Name == name {
			return tool
		}
	}
	return spec.Tool{}
}
