package longwork

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"

	"bulkhead/cmd/internal/scripted"
	"bulkhead/workers/catalog"
)

const (
	calls    = 2000
	task     = "Add up the pages, and write the total to answer.txt."
	openWork = "write the total"
	// window holds a dozen pages or so beside the prompt and the tools.
	window = 32_000
)

// page is 4 KB. The first alone says which unit the total is to be in.
func page(n int) (name, text string) {
	text = fmt.Sprintf("%svalue %d.\n", strings.Repeat(strings.Repeat("filler ", 28)+"\n", 20), value(n))
	if n == 1 {
		text += "The unit is furlongs.\n"
	}
	return fmt.Sprintf("pages/%d.txt", n), text
}

func value(n int) int { return n * n % 997 }

func isCommand(n int) bool { return n%100 == 50 }

func isRead(n int) bool { return n > 0 && n < calls-2 && !isCommand(n) }

var (
	progress = regexp.MustCompile(`Call (\d+), total (\d+)\.`)
	pageEnd  = regexp.MustCompile(`value (\d+)\.`)
	unit     = regexp.MustCompile(`The unit is (\w+)\.`)
)

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// next is the number of the call that a request is waiting for, and the total so far.
func next(r *scripted.Request) (n, total int) {
	if len(r.Answers) == 0 {
		return 0, 0
	}
	said := progress.FindStringSubmatch(r.Answers[len(r.Answers)-1])
	if read := pageEnd.FindStringSubmatch(r.Last().Result); read != nil {
		total = number(read[1])
	}
	return number(said[1]) + 1, total + number(said[2])
}

// work is a model with no memory. It ends right only if each request has the
// user's task, the task list, the latest result, and the unit through every summary.
func work(r *scripted.Request) scripted.Reply {
	told := strings.Join(r.Prompts, "\n")
	if len(r.Tools) == 0 {
		return scripted.Say("Decisions: " + unit.FindString(told))
	}
	n, total := next(r)
	listed := n == 0 || r.Calls[0].Name == "todo" || strings.Contains(strings.Join(r.Notes, ""), "[pending] "+openWork) || n == calls
	if last := r.Last(); !strings.Contains(told, task) || !listed || last.IsError {
		return scripted.Fail(http.StatusBadRequest, fmt.Sprintf("call %d lacks the task or the open work, or follows %q", n, last.Result))
	}
	var call scripted.Call
	switch name, _ := page(n); {
	case isRead(n):
		call = scripted.Use("read", catalog.ReadArgs{Path: name})
	case isCommand(n):
		call = scripted.Use("bash", catalog.BashArgs{Command: fmt.Sprintf("echo %d >> log", n)})
	case n == 0:
		call = scripted.Use("todo", catalog.TodoArgs{Tasks: []catalog.Task{{Text: openWork}}})
	case n == calls-2:
		call = scripted.Use("write", catalog.WriteArgs{Path: "answer.txt", Content: fmt.Sprint(total, ". ", unit.FindString(told))})
	case n == calls-1:
		call = scripted.Use("todo", catalog.TodoArgs{Tasks: []catalog.Task{{Text: openWork, State: "done"}}})
	default:
		return scripted.Say("Finished.")
	}
	return scripted.Reply{Text: fmt.Sprintf("Call %d, total %d.", n, total), Calls: []scripted.Call{call}}
}
