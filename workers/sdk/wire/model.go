package wire

// Protocol is a model API. Its value is its path on the gateway.
type Protocol string

// The protocols.
const (
	Messages        Protocol = "messages"
	Responses       Protocol = "responses"
	ChatCompletions Protocol = "chat/completions"
	Embeddings      Protocol = "embeddings"
)

// GatewayHost is the model, by plain HTTP on a channel to the supervisor:
// POST http://GatewayHost/PROTOCOL.
const GatewayHost = "model.bulkhead.invalid"

// FallbackHost is the same for the fallback model.
const FallbackHost = "fallback.bulkhead.invalid"

// GatewayHeader marks an answer that the gateway wrote itself. Its body is
// plain text for the user; lines after the first are hints.
const GatewayHeader = "Bulkhead-Gateway"

// The values of GatewayHeader.
const (
	// GatewayFatal is for what a retry cannot mend, such as a refused request.
	GatewayFatal = "fatal"
	// GatewayUnreachable is for a connection that failed.
	GatewayUnreachable = "unreachable"
)

// The gateway adds these to a provider's redirect or error, so that the agent can word it.
const (
	// AskedHeader has the provider's host.
	AskedHeader = "Bulkhead-Asked"
	// KeySourceHeader says where the key is set, and KeySentHeader is "true" if there was one.
	KeySourceHeader = "Bulkhead-Key-Source"
	KeySentHeader   = "Bulkhead-Key-Sent"
)

// Model says which model to use, and how. A zero field leaves the choice to the agent.
type Model struct {
	// Provider is the preset's name.
	Provider string   `json:"provider"`
	Protocol Protocol `json:"protocol"`
	ID       string   `json:"id"`
	// Reasoning is "off", "low", "medium" or "high".
	Reasoning       string `json:"reasoning,omitempty"`
	MaxOutputTokens int    `json:"max_output_tokens,omitempty"`
	// EchoReasoning sends reasoning_content back on Chat Completions.
	EchoReasoning bool   `json:"echo_reasoning,omitempty"`
	Price         *Price `json:"price,omitempty"`
}

// Price is in US dollars for a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cache_read"`
	CacheWrite float64 `json:"cache_write"`
}

// Usage counts what model requests took. InputTokens leaves out cached ones;
// OutputTokens includes reasoning.
type Usage struct {
	Requests         int   `json:"requests"`
	InputTokens      int64 `json:"input_tokens"`
	OutputTokens     int64 `json:"output_tokens"`
	CacheReadTokens  int64 `json:"cache_read_tokens"`
	CacheWriteTokens int64 `json:"cache_write_tokens"`
	ReasoningTokens  int64 `json:"reasoning_tokens"`
	// Cost is in US dollars, as the agent works it out.
	Cost float64 `json:"cost_usd"`
	// Window is how many tokens the model can take, where that is known. It is not summed.
	Window int64 `json:"context_window,omitempty"`
	// Aside marks a request that did not carry the conversation, and so says nothing of its size. It is not summed.
	Aside bool `json:"aside,omitempty"`
	// Unpriced says that Cost leaves out a model whose price is not known.
	Unpriced bool `json:"unpriced,omitempty"`
}

// Add adds other to u.
func (u *Usage) Add(other Usage) {
	u.Requests += other.Requests
	u.InputTokens += other.InputTokens
	u.OutputTokens += other.OutputTokens
	u.CacheReadTokens += other.CacheReadTokens
	u.CacheWriteTokens += other.CacheWriteTokens
	u.ReasoningTokens += other.ReasoningTokens
	u.Cost += other.Cost
	u.Unpriced = u.Unpriced || other.Unpriced
}
