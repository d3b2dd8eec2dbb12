package show

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"bulkhead/supervisor/api"
	"bulkhead/workers/catalog/relayed"
)

// The tools whose approval is a question of another kind.
const (
	AskUser      = "ask_user"
	ExitPlanMode = "exit_plan_mode"
)

// Asked is the question of a call to ask_user, and its options. They are not yet safe.
func Asked(call api.Call) (question string, options []string) {
	args, _ := argumentsOf(call)
	_ = json.Unmarshal(args["options"], &options) // left out, it is empty
	return args.take("question"), options
}

// Reply is the answer to ask_user that typed stands for: an option's number, or the user's own words.
func Reply(call api.Call, typed string) api.Answer {
	_, options := Asked(call)
	typed = strings.TrimSpace(typed)
	if n, err := strconv.Atoi(typed); err == nil && strconv.Itoa(n) == typed && 1 <= n && n <= len(options) {
		typed = options[n-1]
	}
	return api.Answer{Call: call.ID, Choice: api.Once, Note: typed}
}

// Plan is that of a call to exit_plan_mode. It is not yet safe.
func Plan(call api.Call) string {
	args, _ := argumentsOf(call)
	return args.take("plan")
}

// Whose words a memory's scope, to follow "for". It is not yet safe.
func Whose(scope string) string {
	switch strings.ToLower(strings.TrimSpace(scope)) {
	case "", relayed.ScopeProject:
		return "this project"
	case relayed.ScopeUser:
		return "all your projects"
	}
	return "the scope " + scope
}

// Erased picks the memories that a call to forget or wipe_memory would delete.
func Erased(call api.Call, all []relayed.Memory) (erased []relayed.Memory) {
	args, _ := argumentsOf(call)
	id, whose := strings.Trim(string(args["id"]), `"`), Whose(args.take("scope"))
	for _, memory := range all {
		if call.Tool == "forget" && fmt.Sprint(memory.ID) == id || call.Tool == "wipe_memory" && Whose(memory.Scope) == whose {
			erased = append(erased, memory)
		}
	}
	return erased
}

// ownQuestion words the approvals that are not about a command or a file. It takes from args what it shows.
func ownQuestion(call api.Call, args arguments) (title string, lines []string) {
	switch call.Tool {
	case AskUser:
		question, options := Asked(call)
		lines = strings.Split(question, "\n")
		for i, option := range options {
			lines = append(lines, fmt.Sprintf("[%d] %s", i+1, Line(option)))
		}
		clear(args)
		return "The model has a question", lines
	case ExitPlanMode:
		return "Carry out this plan?", strings.Split(strings.TrimRight(args.take("plan"), "\n"), "\n")
	case "remember":
		return "Remember this for " + Line(Whose(args.take("scope"))) + "?", strings.Split(args.take("text"), "\n")
	case "wipe_memory":
		return "Delete all that is remembered for " + Line(Whose(args.take("scope"))) + "?", nil
	case "forget":
		id := string(args["id"])
		delete(args, "id")
		return "Delete memory " + Line(id) + "?", nil
	}
	return "", nil
}

// PlanChoices is Choices for a plan.
func (s Style) PlanChoices() string {
	key := func(k string) string { return s.paint(strong, "["+k+"]") }
	return "  " + key("y") + " approve  " + key("e") + " edit and approve  " + key("t") + " send back with a note  " + key("n") + " no: "
}
