package catalog

func delegationTools() []Tool { return []Tool{tool[TaskArgs]("task", "subagents")} }

// TaskArgs are the arguments of task.
type TaskArgs struct {
	Prompt string `json:"prompt" jsonschema:"The whole task. The subagent sees nothing of this conversation."`
	Role   string `json:"role,omitempty" jsonschema:"One of the roles in the system prompt. The default is general."`
}
