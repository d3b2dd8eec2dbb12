package show

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// maxTasks is well over what the board's worker allows.
const maxTasks = 200

// BoardIn is as much of an event's board as can be read.
func BoardIn(e api.Event) (board relayed.Board) {
	_ = json.Unmarshal(e.Board, &board) // a worker may send anything
	board.Tasks = board.Tasks[:min(len(board.Tasks), maxTasks)]
	return board
}

// TaskList is some or all of the tasks. Its text is safe.
type TaskList struct {
	// Progress counts those of the whole list that are done.
	Progress string
	Rows     []TaskRow
}

// TaskRow is one task.
type TaskRow struct {
	State string
	// Text begins with the task's id if any task depends on another.
	Text string
	// Waits names the unfinished tasks that must come first, if there are any.
	Waits string
}

// Tasks lists the tasks that are not as they were before. If the list itself was rewritten, that is all of them.
func Tasks(before, now []relayed.Task) (list TaskList) {
	kept := slices.EqualFunc(before, now, func(a, b relayed.Task) bool {
		return a.ID == b.ID && a.Text == b.Text && slices.Equal(a.After, b.After)
	})
	linked := slices.ContainsFunc(now, func(t relayed.Task) bool { return len(t.After) > 0 })
	done, finished := map[string]bool{}, 0
	for _, task := range now {
		if done[task.ID] = task.State == relayed.TaskDone; done[task.ID] {
			finished++
		}
	}
	for i, task := range now {
		if kept && before[i].State == task.State {
			continue
		}
		row := TaskRow{State: task.State, Text: words(task.Text)}
		if linked {
			row.Text = words(task.ID) + ". " + row.Text
		}
		if open := slices.DeleteFunc(slices.Clone(task.After), func(id string) bool { return done[id] }); len(open) > 0 {
			row.Waits = " (after " + words(strings.Join(open, ", ")) + ")"
		}
		list.Rows = append(list.Rows, row)
	}
	list.Progress = fmt.Sprintf("%d of %d done", finished, len(now))
	return list
}

// Tasks is a list as lines. It is empty if the list has no rows.
func (s Style) Tasks(list TaskList) string {
	if len(list.Rows) == 0 {
		return ""
	}
	out := s.paint(strong, "Tasks") + " " + s.paint(quiet, list.Progress) + "\n"
	for _, row := range list.Rows {
		mark := "[ ]"
		switch row.State {
		case relayed.TaskActive:
			mark = s.paint(accent, "[>]")
		case relayed.TaskDone:
			mark = s.paint(good, "[x]")
		}
		out += "  " + mark + " " + row.Text + s.paint(quiet, row.Waits) + "\n"
	}
	return out
}
