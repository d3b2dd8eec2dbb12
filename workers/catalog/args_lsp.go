package catalog

import "bulkhead/workers/catalog/servers"

func languageTools() []Tool {
	ask, rename := tool[LSPArgs]("lsp", "language"), tool[LSPRenameArgs]("lsp_rename", "language")
	ask.Auto, ask.Settings, rename.Settings = true, []string{servers.Key}, []string{servers.Key}
	return []Tool{ask, rename}
}

// LSPArgs are the arguments of lsp.
type LSPArgs struct {
	Operation  string   `json:"operation" jsonschema:"definition, references, hover, symbols, workspace_symbols or diagnostics."`
	Path       string   `json:"path,omitempty" jsonschema:"The file. For workspace_symbols, a file or folder of the project."`
	Line       int      `json:"line,omitempty" jsonschema:"A line that has the symbol, counted from 1."`
	Symbol     string   `json:"symbol,omitempty" jsonschema:"Its name, as on that line. For workspace_symbols, part of a name."`
	Occurrence int      `json:"occurrence,omitempty" jsonschema:"Which one, if the line has the name more than once. The default is 1."`
	Paths      []string `json:"paths,omitempty" jsonschema:"Further files, for diagnostics."`
}

// LSPRenameArgs are the arguments of lsp_rename.
type LSPRenameArgs struct {
	Path       string `json:"path"`
	Line       int    `json:"line" jsonschema:"A line that has the symbol, counted from 1."`
	Symbol     string `json:"symbol" jsonschema:"Its name, as on that line."`
	NewName    string `json:"new_name"`
	Occurrence int    `json:"occurrence,omitempty" jsonschema:"Which one, if the line has the name more than once. The default is 1."`
}
