package todo

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk"
)

func TestAListIsCountedOrItsFaultNamed(t *testing.T) {
	done := []catalog.Task{{Text: "a", State: "done"}}
	for want, tasks := range map[string][]catalog.Task{
		"0 of 0 done":        nil,
		"1 of 3 done":        {done[0], {Text: "b", State: "in_progress"}, {Text: "c", State: "pending"}},
		"50 of 50 done":      slices.Repeat(done, maxTasks),
		"the limit is 50":    slices.Repeat(done, maxTasks+1),
		"task 2 has no text": {done[0], {Text: " ", State: "done"}},
		`state "soon"`:       {{Text: "a", State: "soon"}},
	} {
		result, err := check(t.Context(), sdk.Call{}, catalog.TodoArgs{Tasks: tasks})
		if got := fmt.Sprint(result.Text, err); !strings.Contains(got, want) || (err == nil) != strings.HasSuffix(want, " done") {
			t.Errorf("want %q, got %q", want, got)
		}
	}
}
