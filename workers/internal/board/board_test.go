package board

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// sample is a board as version 1 stored it.
const sample = `{"v":1,"tasks":[{"id":"1","text":"parse","state":"done"},{"id":"2","text":"check","state":"pending","after":["1"]},` +
	`{"id":"ship","text":"ship","state":"pending","after":["2"]}],"notes":[{"agent":"c3","text":"the lexer is generated"}]}`

func use(t *testing.T, board, agent, tool, args string) wire.Result {
	tools := Worker().Tools
	at := slices.IndexFunc(tools, func(t sdk.Tool) bool { return t.Name() == tool })
	return tools[at].Run(t.Context(), sdk.Call{Call: wire.Call{Board: []byte(board), Agent: agent, Args: []byte(args)}})
}

func TestAListChangesOrItsFaultIsNamed(t *testing.T) {
	many := func(n int) string {
		var list []string
		for i := range n {
			list = append(list, fmt.Sprintf(`{"text":"t%d","state":"done"}`, i))
		}
		return `{"tasks":[` + strings.Join(list, ",") + `]}`
	}
	for _, c := range []struct{ agent, args, want string }{
		{"", `{"tasks":[]}`, "0 of 0 done"},
		{"", `{"tasks":[{"text":"a","state":"Done"},{"text":"b"},{"text":"c","after":["1","2"]}]}`, "1 of 3 done\n2 [pending] b\n3 [pending] c (after 2)"},
		{"", `{"update":true,"tasks":[{"id":"2","state":"done"},{"id":"ship","state":"in_progress"}]}`, "2 of 3 done\nship [in_progress] ship"},
		{"c3", `{"tasks":[{"text":"check","state":"done"},{"text":"mine"}]}`, "2 of 4 done\nship [pending] ship\n4 [pending] mine"},
		{"", many(maxTasks), "50 of 50 done"},
		{"", many(maxTasks + 1), "!the limit is 50"},
		{"", `{"update":true,"tasks":[{"id":"ship","state":"in_progress"}]}`, "!before 2 is done"},
		{"", `{"update":true,"tasks":[{"id":"2","after":["ship"]}]}`, "!2, ship wait for one another"},
		{"", `{"tasks":[{"text":"a","after":["9"]}]}`, "!not on the list"},
		{"", `{"tasks":[{"id":"x","text":"a"},{"id":"x","text":"b"}]}`, "!two tasks"},
		{"", `{"tasks":[{"text":" "}]}`, "!no text"},
		{"", `{"tasks":[{"text":"a","state":"soon"}]}`, `!state "soon"`},
	} {
		got := use(t, sample, c.agent, "todo", c.args)
		part, refused := strings.CutPrefix(c.want, "!")
		if got.IsError != refused || refused && (got.Data != nil || !strings.Contains(got.Text, part)) || !refused && got.Text != c.want {
			t.Errorf("%.100s: got %+v, want %q", c.args, got.Text, c.want)
		}
	}
}

func TestNotesAddUpToTheirLimit(t *testing.T) {
	got := use(t, sample, "", "note", `{"text":"use v2"}`)
	if got.Text != "- (c3) the lexer is generated\n- (main) use v2\n" {
		t.Error(got.Text)
	}
	if read := use(t, sample, "c9", "note", `{}`); string(read.Data) != sample {
		t.Errorf("reading made it %s", read.Data)
	}
	if long := use(t, sample, "", "note", `{"text":"`+strings.Repeat("x", maxNoteBytes)+`"}`); !long.IsError || long.Data != nil {
		t.Errorf("a long note gave %.100s", long.Text)
	}
	if later := use(t, `{"v":2}`, "", "note", `{}`); !later.IsError {
		t.Error("a later version was changed")
	}
}

func TestAnAcceptedListCanBeFinished(t *testing.T) {
	ids := rapid.SampledFrom([]string{"a", "b", "c", "d"})
	rapid.Check(t, func(t *rapid.T) {
		var board relayed.Board
		for range 12 {
			next := relayed.Board{}
			stored, _ := json.Marshal(board)
			_ = json.Unmarshal(stored, &next)
			task := catalog.Task{ID: ids.Draw(t, "id"), Text: "x", After: rapid.SliceOfN(ids, 0, 2).Draw(t, "after")}
			if _, err := setTasks(&next, "", catalog.TodoArgs{Update: true, Tasks: []catalog.Task{task}}); err == nil {
				board = next
			}
		}
		list := tasks(board.Tasks)
		for range list {
			at := slices.IndexFunc(list, func(task relayed.Task) bool { return task.State != relayed.TaskDone && list.waitsFor(task) == nil })
			if at < 0 {
				t.Fatalf("nothing can begin in %+v", list)
			}
			list[at].State = relayed.TaskDone
		}
	})
}
