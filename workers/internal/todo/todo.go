// Package todo checks the model's task list. The list is the call itself, which the ledger keeps.
package todo

import (
	"context"
	"fmt"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const maxTasks = 50

// Tool is the todo tool.
func Tool() sdk.Tool { return sdk.NewTool("todo", check) }

func check(_ context.Context, _ sdk.Call, args catalog.TodoArgs) (wire.Result, error) {
	if len(args.Tasks) > maxTasks {
		return wire.Result{}, fmt.Errorf("the list has %d tasks, and the limit is %d", len(args.Tasks), maxTasks)
	}
	done := 0
	for i, task := range args.Tasks {
		if strings.TrimSpace(task.Text) == "" {
			return wire.Result{}, fmt.Errorf("task %d has no text", i+1)
		}
		switch task.State {
		case catalog.TaskDone:
			done++
		case catalog.TaskPending, catalog.TaskActive:
		default:
			return wire.Result{}, fmt.Errorf("task %d has the state %.40q: use pending, in_progress or done", i+1, task.State)
		}
	}
	return wire.Result{Text: fmt.Sprintf("%d of %d done", done, len(args.Tasks))}, nil
}
