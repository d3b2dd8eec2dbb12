// Package catalog describes each built-in tool: its arguments, what the model
// is told of it, and how much of its output is kept. It is data only. What a
// tool may do is in package policy. The supervisor links only package spec,
// which holds a copy that a test keeps equal.
package catalog

import (
	"embed"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"bulkhead/workers/catalog/spec"
)

//go:embed descriptions/*.md
var descriptions embed.FS

// Tool is one entry of the catalog.
type Tool struct {
	Name   string
	Budget spec.Budget
	infer  func(*jsonschema.ForOptions) (*jsonschema.Schema, error)
}

// Tools lists the tools in the order in which the model sees them.
func Tools() []Tool {
	short := spec.Budget{Bytes: 30_000, Keep: spec.BothEnds}
	return []Tool{
		{"read", spec.Budget{Bytes: 80_000, Keep: spec.Head}, jsonschema.For[ReadArgs]},
		{"write", short, jsonschema.For[WriteArgs]},
		{"edit", short, jsonschema.For[EditArgs]},
		{"multi_edit", short, jsonschema.For[MultiEditArgs]},
		{"list_dir", short, jsonschema.For[ListDirArgs]},
		{"glob", short, jsonschema.For[GlobArgs]},
		{"grep", short, jsonschema.For[GrepArgs]},
		{"bash", spec.Budget{Bytes: 30_000, Keep: spec.Tail}, jsonschema.For[BashArgs]},
		{"terminal", short, jsonschema.For[TerminalArgs]},
		{"job_output", spec.Budget{Bytes: 30_000, Keep: spec.Tail}, jsonschema.For[JobOutputArgs]},
		{"job_input", spec.Budget{Bytes: 30_000, Keep: spec.Tail}, jsonschema.For[JobInputArgs]},
		{"job_stop", spec.Budget{Bytes: 30_000, Keep: spec.Tail}, jsonschema.For[JobStopArgs]},
		{"git_status", short, jsonschema.For[GitStatusArgs]},
		{"git_diff", short, jsonschema.For[GitDiffArgs]},
		{"git_log", short, jsonschema.For[GitLogArgs]},
		{"git_commit", short, jsonschema.For[GitCommitArgs]},
		{"web_fetch", short, jsonschema.For[WebFetchArgs]},
		{"web_search", short, jsonschema.For[WebSearchArgs]},
		{"todo", short, jsonschema.For[TodoArgs]},
		{"request_access", short, jsonschema.For[RequestAccessArgs]},
	}
}

// Lookup finds a tool by name.
func Lookup(name string) (Tool, bool) {
	for _, tool := range Tools() {
		if tool.Name == name {
			return tool, true
		}
	}
	return Tool{}, false
}

// Description is what the model is told of the tool.
func (t Tool) Description() (string, error) {
	text, err := descriptions.ReadFile("descriptions/" + t.Name + ".md")
	return strings.TrimSpace(string(text)), err
}

// Schema is the JSON Schema of the tool's arguments.
func (t Tool) Schema() (*jsonschema.Schema, error) {
	schema, err := t.infer(nil)
	if err != nil {
		return nil, err
	}
	if schema.Properties == nil {
		schema.Properties = map[string]*jsonschema.Schema{} // OpenAI refuses an object without them
	}
	for _, property := range schema.Properties {
		// A slice is inferred as "null or array", and some providers take no list of types.
		if property.Items != nil {
			property.Type, property.Types = "array", nil
		}
	}
	return schema, nil
}
