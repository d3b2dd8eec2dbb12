package board

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
)

const maxTasks, maxTaskBytes, maxIDBytes = 50, 500, 40

// setTasks replaces or updates the list. A subagent only ever updates, as others are at work on the rest.
func setTasks(board *relayed.Board, agent string, args catalog.TodoArgs) (string, error) {
	var list tasks
	if args.Update || agent != "" {
		list = board.Tasks
	}
	named := map[string]bool{}
	for _, given := range args.Tasks {
		id := list.idFor(given)
		if named[id] {
			return "", fmt.Errorf("two tasks have the id %.40q", id)
		} else if named[id] = true; list.find(id) == nil {
			list = append(list, relayed.Task{ID: id, State: relayed.TaskPending})
		}
		if len(list) > maxTasks {
			return "", fmt.Errorf("the list is too long: the limit is %d tasks", maxTasks)
		}
		task := list.find(id)
		task.Text = cmp.Or(strings.TrimSpace(given.Text), task.Text)
		task.State = cmp.Or(strings.ToLower(strings.TrimSpace(given.State)), task.State)
		if given.After != nil {
			task.After = slices.Compact(slices.Sorted(slices.Values(given.After)))
		}
	}
	if err := list.check(); err != nil {
		return "", fmt.Errorf("%w. The list is as it was", err)
	}
	board.Tasks = list
	return list.String(), nil
}

type tasks []relayed.Task

func (list tasks) find(id string) *relayed.Task {
	if at := slices.IndexFunc(list, func(t relayed.Task) bool { return t.ID == id }); at >= 0 {
		return &list[at]
	}
	return nil
}

// idFor takes a task with no id for the one that has its text, or else numbers it.
func (list tasks) idFor(given catalog.Task) string {
	if id := strings.TrimSpace(given.ID); id != "" {
		return id
	}
	if at := slices.IndexFunc(list, func(t relayed.Task) bool { return t.Text == strings.TrimSpace(given.Text) }); at >= 0 {
		return list[at].ID
	}
	number := len(list) + 1
	for list.find(strconv.Itoa(number)) != nil {
		number++
	}
	return strconv.Itoa(number)
}

func (list tasks) check() error {
	for _, task := range list {
		switch {
		case len(task.ID) > maxIDBytes || len(task.Text) > maxTaskBytes:
			return fmt.Errorf("task %.40s is too long: the limits are %d bytes for its id and %d for its text", task.ID, maxIDBytes, maxTaskBytes)
		case task.Text == "":
			return fmt.Errorf("task %s has no text", task.ID)
		case !slices.Contains([]string{relayed.TaskPending, relayed.TaskActive, relayed.TaskDone}, task.State):
			return fmt.Errorf("task %s has the state %.40q: use pending, in_progress or done", task.ID, task.State)
		}
		for _, id := range task.After {
			if list.find(id) == nil {
				return fmt.Errorf("task %s comes after %.40q, which is not on the list", task.ID, id)
			}
		}
		if open := list.waitsFor(task); open != nil && task.State != relayed.TaskPending {
			return fmt.Errorf("task %s cannot be %s before %s is done", task.ID, task.State, strings.Join(open, " and "))
		}
	}
	if circle := list.unreachable(); circle != nil {
		return fmt.Errorf("tasks %s wait for one another", strings.Join(circle, ", "))
	}
	return nil
}

func (list tasks) waitsFor(task relayed.Task) (open []string) {
	for _, id := range task.After {
		if first := list.find(id); first != nil && first.State != relayed.TaskDone {
			open = append(open, id)
		}
	}
	return open
}

// unreachable lists the tasks that no order of work would get to.
func (list tasks) unreachable() (ids []string) {
	left := slices.Clone(list)
	for {
		at := slices.IndexFunc(left, func(t relayed.Task) bool {
			return !slices.ContainsFunc(t.After, func(id string) bool { return left.find(id) != nil })
		})
		if at < 0 {
			break
		}
		left = slices.Delete(left, at, at+1)
	}
	for _, task := range left {
		ids = append(ids, task.ID)
	}
	return ids
}

// String counts what is done, and lists the rest.
func (list tasks) String() string {
	var open strings.Builder
	done := 0
	for _, task := range list {
		if task.State == relayed.TaskDone {
			done++
			continue
		}
		fmt.Fprintf(&open, "\n%s [%s] %s", task.ID, task.State, task.Text)
		if first := list.waitsFor(task); first != nil {
			fmt.Fprintf(&open, " (after %s)", strings.Join(first, ", "))
		}
	}
	return fmt.Sprintf("%d of %d done%s", done, len(list), open.String())
}
