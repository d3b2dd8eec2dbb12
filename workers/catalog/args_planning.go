package catalog

// TodoArgs are the arguments of todo.
type TodoArgs struct {
	Tasks  []Task `json:"tasks" jsonschema:"The whole list, in order; or with update, the tasks to change or add."`
	Update bool   `json:"update,omitempty" jsonschema:"Keep the tasks that are not named."`
}

// Task is one step of the model's plan.
type Task struct {
	ID    string   `json:"id,omitempty" jsonschema:"A short name. The default is its place in the list, from 1."`
	Text  string   `json:"text,omitempty" jsonschema:"The step, in a few words."`
	State string   `json:"state,omitempty" jsonschema:"pending, in_progress or done."`
	After []string `json:"after,omitempty" jsonschema:"The ids of the tasks that must be done first."`
}

// NoteArgs are the arguments of note.
type NoteArgs struct {
	Text string `json:"text,omitempty" jsonschema:"The note to add. Leave it out to read them."`
}

// AskUserArgs are the arguments of ask_user.
type AskUserArgs struct {
	Question string   `json:"question"`
	Options  []string `json:"options,omitempty" jsonschema:"Up to nine likely answers, the one that you recommend first. The user can also write their own."`
}

// ExitPlanModeArgs are the arguments of exit_plan_mode.
type ExitPlanModeArgs struct {
	Plan string `json:"plan" jsonschema:"The whole plan, in Markdown."`
}
