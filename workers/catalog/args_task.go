package catalog

func delegationTools() []Tool {
	return []Tool{
		tool[TaskArgs]("task", "subagents"),
		tool[EnterWorktreeArgs]("enter_worktree", "worktrees"),
		tool[ExitWorktreeArgs]("exit_worktree", "worktrees"),
	}
}

// TaskArgs are the arguments of task.
type TaskArgs struct {
	Prompt   string `json:"prompt" jsonschema:"The whole task. The subagent sees nothing of this conversation."`
	Role     string `json:"role,omitempty" jsonschema:"One of the roles in the system prompt. The default is general."`
	Worktree bool   `json:"worktree,omitempty" jsonschema:"Have it work in a git worktree of its own, on a new branch from your latest commit."`
}

// EnterWorktreeArgs are the arguments of enter_worktree.
type EnterWorktreeArgs struct {
	Name string `json:"name,omitempty" jsonschema:"Letters, digits, - and _. The branch is bulkhead/NAME. The name of a kept worktree returns to it."`
}

// ExitWorktreeArgs are the arguments of exit_worktree.
type ExitWorktreeArgs struct {
	Remove bool `json:"remove,omitempty" jsonschema:"Remove its folder if all is committed. Commits stay on the branch."`
}
