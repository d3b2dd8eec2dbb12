package wire

import "encoding/json"

// AgentIn goes to the agent. Each has one field set. The agent first gets Setup,
// then the session so far in Past,
// and after that, for each turn, a Prompt and a Run. A Run with no Prompt before
// it carries on a turn whose agent died, or brings an Order or Context. Setup comes again if the workspace moves.
type AgentIn struct {
	Setup  *Setup  `json:"setup,omitempty"`
	Prompt *string `json:"prompt,omitempty"`
	// Attached may go with Prompt.
	Attached []Attached `json:"attached,omitempty"`
	// Message is the Body of an earlier Record.
	Message json.RawMessage `json:"message,omitempty"`
	// Outcome answers a Request. Those of one batch come in any order. A
	// request that has none in the ledger never ran.
	Outcome *Outcome `json:"outcome,omitempty"`
	// Left goes with the first Outcome of a batch, and replaces the Run: other agents spend the same budget.
	Left *Run `json:"left,omitempty"`
	Run  *Run `json:"run,omitempty"`
	// Interrupt asks for Done at once. Requests already sent still get their
	// Outcome, which may come after Done. Between turns it means nothing.
	Interrupt bool `json:"interrupt,omitempty"`
	// Past is the agent's prompt, message and result records in the ledger's order, each a line {"KIND":BODY}.
	Past []byte `json:"-"`
}

// Bulk is as for ExecIn.
func (in *AgentIn) Bulk() *[]byte { return &in.Past }

// AgentOut comes from the agent, during a turn only. Each has one field set, or
// none: while it waits for a model the agent sends something every 20 seconds.
type AgentOut struct {
	// Text and Reasoning are pieces of the answer as it streams.
	Text      string `json:"text,omitempty"`
	Reasoning string `json:"reasoning,omitempty"`
	// Retry withdraws the pieces since the last Record.
	Retry   *Retry `json:"retry,omitempty"`
	Warning string `json:"warning,omitempty"`
	// News is for the user, as a relayed.News. It is recorded, and not replayed.
	News   json.RawMessage `json:"news,omitempty"`
	Record *Record         `json:"record,omitempty"`
	// Requests is one batch, sent after the Record that holds its calls and
	// only when the batch before it is answered. One answer of the model gets one batch.
	Requests []Request `json:"requests,omitempty"`
	Done     *Done     `json:"done,omitempty"`
}

// MaxRequests is the most calls in one batch.
const MaxRequests = 128

// Setup is all that the agent is told of the world.
type Setup struct {
	Session   string     `json:"session"`
	Model     Model      `json:"model"`
	Tools     []ToolSpec `json:"tools"`
	Workspace string     `json:"workspace"`
	// OS is the workspace machine's system, as GOOS spells it.
	OS string `json:"os"`
	// Date is today, as YYYY-MM-DD.
	Date string `json:"date"`
	Git  bool   `json:"git,omitempty"`
	// Sandboxed is false under --sandbox off.
	Sandboxed bool `json:"sandboxed"`
	// Instructions is the text of AGENTS.md.
	Instructions string `json:"instructions,omitempty"`
	// Briefing is as in Project, and Memory what the store has for the prompt.
	Briefing json.RawMessage `json:"briefing,omitempty"`
	Memory   string          `json:"memory,omitempty"`
	// Fallback is the model at FallbackHost, if there is one.
	Fallback *Model `json:"fallback,omitempty"`
	// Role is set for a subagent.
	Role *Role `json:"role,omitempty"`
	// Settings has context_window and finish_check.
	Settings Settings `json:"settings,omitempty"`
}

// ToolRole is the inspector's service that takes a role's name, empty for the default, and answers with a Role.
const ToolRole = "role"

// Role narrows a subagent. It can only take from what its parent has.
type Role struct {
	Name string `json:"name"`
	// Tools lists all that it may call, or is nil for all of its parent's.
	Tools []string `json:"tools"`
	// Withheld is the policy.Effects that none of its calls may have.
	Withheld     uint8  `json:"withheld,omitempty"`
	Instructions string `json:"instructions,omitempty"`
}

// ToolSide is the agent program's service that takes a Side, and asks the side model.
const ToolSide = "side"

// Side is one small job, which Ask holds as a relayed.SideAsk.
type Side struct {
	Model Model           `json:"model"`
	Ask   json.RawMessage `json:"ask"`
}

// ToolSpec describes a tool to the model.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"`
}

// Run starts a turn, under limits for what is left of it. A MaxCost of zero is no limit, and a negative one is spent.
type Run struct {
	MaxRequests int     `json:"max_requests"`
	MaxCost     float64 `json:"max_cost,omitempty"`
	// RequestsBy and CostBy name the administrator's policy, if that limit is one that the user cannot raise.
	RequestsBy string `json:"requests_by,omitempty"`
	CostBy     string `json:"cost_by,omitempty"`
	// Mode is chat, plan or agent, and Board the latest relayed.Board.
	Mode  string          `json:"mode,omitempty"`
	Board json.RawMessage `json:"board,omitempty"`
	// Order is the user's, as a relayed.Order, and Context is what hooks have for the model.
	// An agent that is rebuilt gets both again.
	Order   json.RawMessage `json:"order,omitempty"`
	Context string          `json:"context,omitempty"`
	// Alone says that the Order came with no prompt, so that the turn ends with it.
	Alone bool `json:"alone,omitempty"`
}

// Record is something that the agent needs in order to be rebuilt.
type Record struct {
	// Body is the agent's own; the supervisor stores it and does not parse it.
	Body json.RawMessage `json:"body"`
	// NewEpoch says that the system prompt, tools or model change with this record.
	NewEpoch bool `json:"new_epoch,omitempty"`
	// Usage is set when the record is a model's answer.
	Usage *Usage `json:"usage,omitempty"`
}

// Request asks the gate for a tool call.
type Request struct {
	// Ref is the agent's name for the call, unique in its batch, of at most 256 bytes.
	Ref  string `json:"ref"`
	Tool string `json:"tool"`
	// Args is the JSON text that the model wrote, which may be broken.
	Args string `json:"args"`
	// Auto marks a call that the agent adds to the model's. The user is never asked
	// about it: unless it may run at once, its Outcome is an error with no text.
	Auto bool `json:"auto,omitempty"`
}

// Outcome is what the model is told of a call.
type Outcome struct {
	Ref     string `json:"ref"`
	Text    string `json:"text"`
	IsError bool   `json:"is_error,omitempty"`
	// Images are as in Result. The agent checks them.
	Images []string `json:"images,omitempty"`
}

// Retry says that a model request failed and will be made again.
type Retry struct {
	Reason  string `json:"reason"`
	Attempt int    `json:"attempt"`
	DelayMS int64  `json:"delay_ms"`
}

// Stop is why a turn ended.
type Stop string

// The ways in which a turn ends.
const (
	StopDone        Stop = "done"
	StopLimit       Stop = "limit"
	StopInterrupted Stop = "interrupted"
	StopFailed      Stop = "failed"
)

// Done ends a turn.
type Done struct {
	Stop Stop `json:"stop"`
	// Text is the model's last answer.
	Text string `json:"text,omitempty"`
	// Reason explains any Stop but StopDone. Lines after the first are hints.
	Reason string `json:"reason,omitempty"`
	// Unverified says, a sentence each, what the turn left open or unchecked.
	Unverified []string `json:"unverified,omitempty"`
}
