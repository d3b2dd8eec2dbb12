package relayed

// ServiceSymbols takes a SymbolQuery, and answers with a list of Symbol, the best first.
const ServiceSymbols = "symbols"

// SymbolQuery is part of a name, as it was typed.
type SymbolQuery struct {
	Text  string `json:"text"`
	Limit int    `json:"limit,omitempty"`
}

// Symbol is one definition. Path is relative to the workspace.
type Symbol struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	Path string `json:"path"`
	Line int    `json:"line"`
}
