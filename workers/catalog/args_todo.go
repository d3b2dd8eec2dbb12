package catalog

// The states of a task.
const (
	TaskPending = "pending"
	TaskActive  = "in_progress"
	TaskDone    = "done"
)

// TodoArgs are the arguments of todo.
type TodoArgs struct {
	Tasks []Task `json:"tasks" jsonschema:"The whole list, in order. It replaces the last one."`
}

// Task is one step of the model's plan.
type Task struct {
	Text  string `json:"text" jsonschema:"The step, in a few words."`
	State string `json:"state" jsonschema:"pending, in_progress or done."`
}
