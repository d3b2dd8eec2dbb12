package catalog

import (
	"strings"

	"bulkhead/workers/catalog/spec"
)

// shownSettings are all that the config tool's worker is given. A setting that can hold a key, a
// password or the way to get one does not belong here.
const shownSettings = "profile sandbox mode tools max_turns max_cost allow ask deny " +
	"allow_read allow_write allow_env allow_host allow_port publish_port allow_signing allow_ssh_agent allow_from_remote credential hide " +
	"warm_caches max_processes max_memory_mib max_temp_mib remote_grace_seconds ca_file ssh_config theme " +
	"provider model base_url region reasoning echo_reasoning max_output_tokens context_window price " +
	"fallback_provider fallback_model fallback_base_url side_provider side_model side_base_url side_jobs " +
	"embedding_provider embedding_model embedding_base_url search search_url finish_check diagnostics documents chromium"

func codeTools() []Tool {
	diagnostics := tool[DiagnosticsArgs]("diagnostics", "shell")
	diagnostics.Auto, diagnostics.Settings = true, []string{"diagnostics"}
	config := tool[ConfigArgs]("config", "sandbox")
	config.Settings = strings.Fields(shownSettings)
	return []Tool{
		tool[FindDefinitionArgs]("find_definition", "reading"),
		diagnostics,
		tool[NotebookReadArgs]("notebook_read", "reading").keeping(spec.Budget{Bytes: 80_000, Keep: spec.Head}),
		tool[NotebookEditArgs]("notebook_edit", "editing"),
		config,
	}
}

// FindDefinitionArgs are the arguments of find_definition.
type FindDefinitionArgs struct {
	Name string `json:"name" jsonschema:"Such as Parse, Server.Close or net::Socket."`
	Path string `json:"path,omitempty" jsonschema:"The file or folder to search. The default is the workspace."`
}

// DiagnosticsArgs are the arguments of diagnostics.
type DiagnosticsArgs struct {
	Paths []string `json:"paths,omitempty" jsonschema:"Files or folders. The default is the workspace."`
	Stage string   `json:"stage,omitempty" jsonschema:"Leave this out."`
}

// The stages of the diagnostics that the agent adds around a batch's edits.
const (
	StageBefore = "before"
	StageAfter  = "after"
)

// NotebookReadArgs are the arguments of notebook_read.
type NotebookReadArgs struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"The first cell to show, counted from 1."`
	Limit  int    `json:"limit,omitempty" jsonschema:"The most cells to show. With 1, more of its output is shown."`
}

// NotebookEditArgs are the arguments of notebook_edit.
type NotebookEditArgs struct {
	Path   string `json:"path"`
	Cell   int    `json:"cell" jsonschema:"The cell's number, counted from 1. For insert, the number that the new cell will have."`
	Source string `json:"source,omitempty" jsonschema:"The cell's whole new text."`
	Mode   string `json:"mode,omitempty" jsonschema:"replace (the default), insert or delete."`
	Type   string `json:"type,omitempty" jsonschema:"code, markdown or raw. The default is the cell's own, or code for a new one."`
}

// ConfigArgs are the arguments of config.
type ConfigArgs struct {
	Key string `json:"key,omitempty" jsonschema:"One setting, such as allow_host. The default is all."`
}
