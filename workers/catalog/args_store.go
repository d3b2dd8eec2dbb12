package catalog

import "bulkhead/workers/catalog/spec"

func storeTools() []Tool {
	head := spec.Budget{Bytes: 50_000, Keep: spec.Head}
	return []Tool{
		tool[KnowledgeSearchArgs]("knowledge_search", "reading").keeping(head),
		tool[RememberArgs]("remember", "memory"),
		tool[ReadMemoryArgs]("read_memory", "memory").keeping(head),
		tool[ForgetArgs]("forget", "memory"),
		tool[WipeMemoryArgs]("wipe_memory", "memory"),
	}
}

// KnowledgeSearchArgs are the arguments of knowledge_search.
type KnowledgeSearchArgs struct {
	Query string `json:"query"`
	Limit int    `json:"limit,omitempty" jsonschema:"passages; default 8, at most 20"`
}

// RememberArgs are the arguments of remember.
type RememberArgs struct {
	Text  string `json:"text"`
	Scope string `json:"scope,omitempty" jsonschema:"project (default), or user for every project"`
}

// ReadMemoryArgs are the arguments of read_memory.
type ReadMemoryArgs struct {
	Query string `json:"query,omitempty"`
}

// ForgetArgs are the arguments of forget.
type ForgetArgs struct {
	ID int64 `json:"id"`
}

// WipeMemoryArgs are the arguments of wipe_memory.
type WipeMemoryArgs struct {
	Scope string `json:"scope,omitempty" jsonschema:"project (default) or user"`
}
