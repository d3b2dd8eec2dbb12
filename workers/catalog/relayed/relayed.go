// Package relayed holds what the console and the workers say to each other,
// which the supervisor passes on unread. What a worker sends is as hostile as the worker.
package relayed

import "encoding/json"

// Order is something that the user has the agent itself do. One with no prompt makes a turn of its own.
type Order struct {
	// Compact asks for a summary in place of the history, and may say what to keep.
	Compact *string `json:"compact,omitempty"`
	// Context asks for News with Context and Goal. It makes no model request.
	Context bool `json:"context,omitempty"`
	// Goal sets the standing goal, or if empty drops it.
	Goal *string `json:"goal,omitempty"`
}

// JSON is the order as a request carries it.
func (o Order) JSON() json.RawMessage {
	encoded, _ := json.Marshal(o) // text always encodes
	return encoded
}

// News is what the agent tells the user beside the model's answer. It has one field set, or Context and Goal.
type News struct {
	// Compacting comes before the summary is asked for, and Compacted after.
	Compacting bool       `json:"compacting,omitempty"`
	Compacted  *Compacted `json:"compacted,omitempty"`
	Context    *Context   `json:"context,omitempty"`
	// SentBack says why the model must go on although it has answered.
	SentBack string `json:"sent_back,omitempty"`
	Goal     *Goal  `json:"goal,omitempty"`
	// Fallback names the model that answers for the rest of the turn, and why.
	Fallback string `json:"fallback,omitempty"`
}

// Compacted is the size of a request, in estimated tokens, on each side of a compaction.
type Compacted struct {
	Before int64 `json:"before"`
	After  int64 `json:"after"`
}

// Context says where the tokens of the next request go.
type Context struct {
	// Window is zero if it is not known, and CompactAt then too.
	Window    int64   `json:"window,omitempty"`
	CompactAt int64   `json:"compact_at,omitempty"`
	Parts     []Share `json:"parts"`
}

// Share is one part of a request.
type Share struct {
	Name   string `json:"name"`
	Tokens int64  `json:"tokens"`
}

// Goal is how the standing goal stands. With no Text there is none.
type Goal struct {
	Text   string `json:"text,omitempty"`
	Met    bool   `json:"met,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// The side model's jobs.
const (
	SideRoute   = "route"
	SideTitle   = "title"
	SideNarrate = "narrate"
	SideSuggest = "suggest"
)

// SideAsk is one job: Text is the prompt, the latest calls, or the last exchange.
type SideAsk struct {
	Job  string `json:"job"`
	Text string `json:"text"`
}

// SideAnswer has one line, which for SideRoute is a mode.
type SideAnswer struct {
	Text string  `json:"text"`
	Cost float64 `json:"cost_usd,omitempty"`
}
