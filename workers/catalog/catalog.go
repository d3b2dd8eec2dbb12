// Package catalog describes each built-in tool: its arguments, what the model
// is told of it, and how much of its output is kept. It is data only. What a
// tool may do is in package policy. The supervisor links only package spec,
// which holds a copy that a test keeps equal.
package catalog

import (
	"embed"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"bulkhead/workers/catalog/spec"
)

//go:embed descriptions/*.md
var descriptions embed.FS

// Tool is one entry of the catalog.
type Tool struct {
	Name string
	// Set is the toolset that it belongs to.
	Set    string
	Budget spec.Budget
	// Settings names those that its worker is given.
	Settings []string
	// Auto lets the agent call it by itself, and Unlisted keeps it from the model.
	Auto, Unlisted bool

	infer func(*jsonschema.ForOptions) (*jsonschema.Schema, error)
}

// tool is an entry whose arguments are an A, with the usual budget.
func tool[A any](name, set string) Tool {
	return Tool{Name: name, Set: set, Budget: spec.Budget{Bytes: 30_000, Keep: spec.BothEnds}, infer: jsonschema.For[A]}
}

func (t Tool) keeping(budget spec.Budget) Tool {
	t.Budget = budget
	return t
}

// Tools lists the tools in the order in which the model sees them.
func Tools() []Tool {
	tail := spec.Budget{Bytes: 30_000, Keep: spec.Tail}
	return slices.Concat([]Tool{
		tool[ReadArgs]("read", "reading").keeping(spec.Budget{Bytes: 80_000, Keep: spec.Head}),
		tool[WriteArgs]("write", "editing"),
		tool[EditArgs]("edit", "editing"),
		tool[MultiEditArgs]("multi_edit", "editing"),
		tool[ListDirArgs]("list_dir", "reading"),
		tool[GlobArgs]("glob", "reading"),
		tool[GrepArgs]("grep", "reading"),
		tool[BashArgs]("bash", "shell").keeping(tail),
		tool[TerminalArgs]("terminal", "shell"),
		tool[JobOutputArgs]("job_output", "shell").keeping(tail),
		tool[JobInputArgs]("job_input", "shell").keeping(tail),
		tool[JobStopArgs]("job_stop", "shell").keeping(tail),
		tool[GitStatusArgs]("git_status", "git"),
		tool[GitDiffArgs]("git_diff", "git"),
		tool[GitLogArgs]("git_log", "git"),
		tool[GitCommitArgs]("git_commit", "git"),
		tool[WebFetchArgs]("web_fetch", "web"),
		tool[WebSearchArgs]("web_search", "web"),
		browserTool(),
		tool[TodoArgs]("todo", "planning"),
		tool[NoteArgs]("note", "planning"),
		tool[AskUserArgs]("ask_user", "planning"),
		tool[struct{}]("enter_plan_mode", "planning"),
		tool[ExitPlanModeArgs]("exit_plan_mode", "planning"),
		tool[RequestAccessArgs]("request_access", "sandbox"),
	}, delegationTools(), codeTools(), languageTools(), libraryTools(), storeTools(), []Tool{debugTool()})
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
	for name, property := range schema.Properties {
		if name == "prompt" || name == "question" { // no worker sees these, to refuse an empty one
			property.MinLength = new(1)
		}
		// A slice is inferred as "null or array", and some providers take no list of types.
		if property.Items != nil {
			property.Type, property.Types = "array", nil
		}
	}
	return schema, nil
}
