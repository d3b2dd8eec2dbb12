package relayed

// ServiceMemory takes a MemoryRequest, and answers with a list of Memory: all that is left, the oldest first.
const ServiceMemory = "memory"

// The scopes of a memory.
const (
	ScopeProject = "project"
	ScopeUser    = "user"
)

// MemoryRequest lists memories, after the change that one of its fields asks for.
type MemoryRequest struct {
	// Add and Wipe concern Scope, which is the project's if it is empty.
	Add    string `json:"add,omitempty"`
	Wipe   bool   `json:"wipe,omitempty"`
	Scope  string `json:"scope,omitempty"`
	Forget int64  `json:"forget,omitempty"`
}

// Memory is one thing that is remembered.
type Memory struct {
	ID    int64  `json:"id"`
	Scope string `json:"scope"`
	Text  string `json:"text"`
	// Time is in seconds since 1970.
	Time int64 `json:"time"`
}
