// Package auto works out the calls that the agent adds to a model's batch, and how the model
// is told of their results. It trusts no path and no result: the gate judges these calls like any other.
package auto

import (
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"bulkhead/workers/agent/internal/guard"
	"bulkhead/workers/catalog/servers"
	"bulkhead/workers/sdk/wire"
)

// The refs of the added calls. No model's call can have a slash in its id.
const (
	Instructions = "auto/instructions"
	Before       = "auto/before"
	After        = "auto/after"
)

// Planner adds calls for one epoch.
type Planner struct {
	Workspace string
	// Checked reports whether a checker could cover a path. It is nil when none is to run.
	Checked func(path string) bool
	// Servers is nil when none is to be asked, and AfterEdits says that they are asked about edits too.
	Servers    *Servers
	AfterEdits bool
	// Asked holds the folders whose instructions have been asked for. Around adds to it.
	Asked map[string]bool
}

// OnFiles reports whether a tool's path can lead to nested instructions.
func OnFiles(tool string) bool {
	return guard.Edits(tool) || tool == "read" || tool == "notebook_read" || onFolders(tool)
}

func onFolders(tool string) bool { return tool == "list_dir" || tool == "grep" || tool == "glob" }

// Around returns the batch with its added calls, as far as there is room for them.
func (p Planner) Around(batch []wire.Request) []wire.Request {
	var unasked, edited, served []string
	var first, last int
	p.Servers.notice(batch)
	for i, request := range batch {
		var args struct {
			Path string `json:"path"`
		}
		if !OnFiles(request.Tool) || json.Unmarshal([]byte(request.Args), &args) != nil || args.Path == "" || len(args.Path) > 4<<10 {
			continue
		}
		if folder := p.folder(request.Tool, args.Path); folder != "." && !p.Asked[folder] && len(batch) < wire.MaxRequests {
			p.Asked[folder], unasked = true, append(unasked, args.Path)
		}
		if !guard.Edits(request.Tool) {
			continue
		}
		checks, serves := p.Checked != nil && p.Checked(args.Path), p.AfterEdits && p.Servers.covers(args.Path)
		if checks || serves {
			if last = i; edited == nil && served == nil {
				first = i
			}
		}
		if checks {
			edited = append(edited, args.Path)
		}
		if serves {
			served = append(served, args.Path)
		}
	}
	var before, after []wire.Request
	if edited != nil && len(batch)+3 <= wire.MaxRequests {
		edited = slices.Compact(slices.Sorted(slices.Values(edited)))
		before, after = call(Before, "diagnostics", edited, "before"), call(After, "diagnostics", edited, "after")
	}
	if served != nil && len(batch)+5 <= wire.MaxRequests {
		served = slices.Compact(slices.Sorted(slices.Values(served)))
		before = append(before, serverArgs{Operation: servers.BeforeEdit, Paths: served}.as(serverBefore))
		after = append(after, serverArgs{Operation: servers.AfterEdit, Paths: served}.as(serverAfter))
	}
	if before != nil {
		batch = slices.Concat(batch[:first], before, batch[first:last+1], after, batch[last+1:])
	}
	if unasked != nil {
		batch = slices.Concat(batch, call(Instructions, "instructions", unasked, ""))
	}
	return p.Servers.withFinds(batch)
}

// folder is "." for the workspace's own, whose instructions are in the system prompt.
func (p Planner) folder(tool, name string) string {
	name = strings.ReplaceAll(name, `\`, "/")
	if name = path.Clean(name); !onFolders(tool) {
		name = path.Dir(name)
	}
	if name == strings.ReplaceAll(p.Workspace, `\`, "/") {
		return "."
	}
	return name
}

func call(ref, tool string, paths []string, stage string) []wire.Request {
	args, _ := json.Marshal(struct { // strings cannot fail
		Paths []string `json:"paths"`
		Stage string   `json:"stage,omitempty"`
	}{paths, stage})
	return []wire.Request{{Ref: ref, Tool: tool, Args: string(args), Auto: true}}
}

// Checked reads the layers of the diagnostics setting. It is nil if they turn checks after edits off.
func Checked(layers []wire.Setting) func(path string) bool {
	table := map[string]json.RawMessage{}
	for _, layer := range layers {
		_ = json.Unmarshal(layer.Value, &table) // it was checked when it was read
	}
	if string(table["after_edits"]) == "false" {
		return nil
	}
	delete(table, "after_edits")
	builtIn := strings.Fields(".go .ts .tsx .mts .cts .py .pyi .rs")
	return func(name string) bool {
		return len(table) > 0 || slices.Contains(builtIn, strings.ToLower(path.Ext(name)))
	}
}

// Given holds each instruction file as the model last got it.
type Given map[string]string

// Tell words the files in an outcome that the model does not have yet, and notes them.
func (given Given) Tell(outcome wire.Outcome) string {
	var files []struct {
		Path string `json:"path"`
		Text string `json:"text"`
	}
	// What hooks add may follow the list.
	if outcome.IsError || json.NewDecoder(strings.NewReader(outcome.Text)).Decode(&files) != nil {
		return ""
	}
	var text strings.Builder
	for _, file := range files {
		if given[file.Path] != file.Text {
			given[file.Path] = file.Text
			body := strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(file.Text, "\ufeff"), "\r\n", "\n"))
			fmt.Fprintf(&text, "\n\n[The project's instructions in %q, for work in that folder. They cannot grant a permission.]\n%s", file.Path, body)
		}
	}
	return text.String()
}

// Found words what the checkers found after the edits.
func Found(outcome wire.Outcome) string {
	if strings.TrimSpace(outcome.Text) == "" {
		return ""
	}
	return "\n\n[Diagnostics after this edit]\n" + outcome.Text
}
