package wire

import "encoding/json"

// ToolHook is the service that takes a HookRun, and answers with a HookVerdict.
const ToolHook = "hook"

// The moments at which a hook runs.
const (
	BeforeTurn = "before_turn"
	AfterTurn  = "after_turn"
	BeforeTool = "before_tool"
	AfterTool  = "after_tool"
)

// Hook is one entry of the setting hooks.
type Hook struct {
	Event   string `json:"event"`
	Command string `json:"command"`
	// Tools narrows it to calls of these.
	Tools   []string `json:"tools,omitempty"`
	Timeout int      `json:"timeout,omitempty"`
	// Write has it run in the shell's sandbox, and not in one that can change nothing.
	Write bool `json:"write,omitempty"`
}

// HookRun is a hook and what it is told. Text is the prompt, the result or the answer.
type HookRun struct {
	Hook    Hook            `json:"hook"`
	Session string          `json:"session"`
	Tool    string          `json:"tool,omitempty"`
	Args    json.RawMessage `json:"args,omitempty"`
	Text    string          `json:"text,omitempty"`
	IsError bool            `json:"is_error,omitempty"`
}

// HookVerdict is all that a hook can do: object, with Text as its reason, or add Text as context.
type HookVerdict struct {
	Block bool   `json:"block,omitempty"`
	Text  string `json:"text,omitempty"`
}
