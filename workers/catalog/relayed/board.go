package relayed

// The states of a task.
const (
	TaskPending = "pending"
	TaskActive  = "in_progress"
	TaskDone    = "done"
)

// Board is what a session's agents share. The ledger keeps it, so it is a stored format.
type Board struct {
	Version int    `json:"v"`
	Tasks   []Task `json:"tasks,omitempty"`
	Notes   []Note `json:"notes,omitempty"`
}

// Task is one step of the work.
type Task struct {
	ID    string `json:"id"`
	Text  string `json:"text"`
	State string `json:"state"`
	// After has the ids of the tasks that must be done before it starts.
	After []string `json:"after,omitempty"`
}

// Note is something that one agent found, for the others.
type Note struct {
	// Agent is empty for the session's own.
	Agent string `json:"agent,omitempty"`
	Text  string `json:"text"`
}
