package wire

import "encoding/json"

// CallIn goes to a tool's worker: first a Call, and later perhaps Cancel.
type CallIn struct {
	Call   *Call `json:"call,omitempty"`
	Cancel bool  `json:"cancel,omitempty"`
}

// CallOut comes back: any amount of Progress, and then one Result.
type CallOut struct {
	Progress string `json:"progress,omitempty"`
	// Offset counts the bytes of progress so far, including any that were skipped.
	Offset int64   `json:"offset,omitempty"`
	Result *Result `json:"result,omitempty"`
}

// Call is one use of a tool. Sending an ID again joins the call instead of repeating it.
type Call struct {
	ID    string          `json:"id"`
	Tool  string          `json:"tool"`
	Args  json.RawMessage `json:"args"`
	Scope Scope           `json:"scope"`
	// Agent names the subagent that made the call, if one did.
	Agent string `json:"agent,omitempty"`
	// Settings has those that the catalog names for the tool.
	Settings Settings `json:"settings,omitempty"`
	// Board is the latest relayed.Board, for its own tools. They answer with the next in Data.
	Board json.RawMessage `json:"board,omitempty"`
	// Expect is the previewed change. The worker makes exactly that one, or none.
	Expect *Change `json:"expect,omitempty"`
	// Ring has the shell ask the warden, and decline the command if anything has changed.
	Ring bool `json:"ring,omitempty"`
	// Offset is the point from which progress is wanted.
	Offset int64 `json:"offset,omitempty"`
}

// Scope repeats a worker's grant, so that file tools can explain a refusal and
// keep to it where the kernel does not. Paths are absolute and free of links,
// and each names a folder or a single file.
type Scope struct {
	Workspace string `json:"workspace"`
	// Origin is the user's own workspace, if this one is a worktree of it.
	Origin string `json:"origin,omitempty"`
	// Read lists all that may be read, and Write the part that may be changed.
	Read  []string `json:"read,omitempty"`
	Write []string `json:"write,omitempty"`
	// Protected paths lie inside Write and may not be changed.
	Protected []string `json:"protected,omitempty"`
	// Hidden paths lie inside Read and may be neither read nor changed.
	Hidden []string `json:"hidden,omitempty"`
	// HiddenIDs are files that are hidden under any name.
	HiddenIDs []FileID `json:"hidden_ids,omitempty"`
	// Barred has the patterns of the read rules whose paths may not be read. An empty one covers all.
	Barred []string `json:"barred,omitempty"`
	// Managed has what follows a rule in a refusal, for those that are an administrator's.
	Managed map[string]string `json:"managed,omitempty"`
	// Library is sandbox.Facts.Library. Only what is also in Read can be read.
	Library map[string]string `json:"library,omitempty"`
	// Scratch is the folder for output that is over its budget.
	Scratch string `json:"scratch,omitempty"`
	// Data is the worker's own folder, if it has one.
	Data string `json:"data,omitempty"`
}

// Result ends a call. A mistake that the model can fix is a Result with IsError.
type Result struct {
	Text    string `json:"text"`
	IsError bool   `json:"is_error,omitempty"`
	// Images are data: URLs, from a worker that is policy.Apart or policy.Named.
	Images []string `json:"images,omitempty"`
	// Seen is the file that was read or written, as it now stands.
	Seen *FileHash `json:"seen,omitempty"`
	// Change answers ToolPreview. Where the file was found, its Path and Before
	// are set even if the preview failed.
	Change *Change `json:"change,omitempty"`
	// Project answers ToolProject.
	Project *Project `json:"project,omitempty"`
	// Data answers any other tool that only the supervisor calls.
	Data json.RawMessage `json:"data,omitempty"`
}

// FileHash is a file's resolved path and the SHA-256 of its bytes, in hex.
type FileHash struct {
	Path string `json:"path"`
	Hash string `json:"hash"`
}

// Change is what a call would do to one file.
type Change struct {
	// Path is absolute and free of links.
	Path string `json:"path"`
	// Before and After are hashes as in FileHash. Before is empty for a new file.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Diff is in unified form.
	Diff string `json:"diff,omitempty"`
}

// The inspector's tools, which only the supervisor calls.
const (
	// ToolPreview takes PreviewArgs.
	ToolPreview = "preview"
	// ToolProject takes an empty object.
	ToolProject = "project"
)

// PreviewArgs is a call to write, edit or multi_edit that has not run.
type PreviewArgs struct {
	Tool string          `json:"tool"`
	Args json.RawMessage `json:"args"`
}

// Project is what a session needs from the workspace before it starts.
type Project struct {
	// Settings is the content of .bulkhead/config.toml, if there is one.
	Settings []byte `json:"settings,omitzero"`
	// Instructions is the text of AGENTS.md, if there is one.
	Instructions string `json:"instructions,omitempty"`
	// Briefing lists the skills and roles, as a relayed.Briefing.
	Briefing json.RawMessage `json:"briefing,omitempty"`
	// Git reports whether the workspace has a .git.
	Git bool `json:"git,omitempty"`
	// Linked says that the instructions have another name, under which they may be hidden.
	Linked bool `json:"linked,omitempty"`
	// Warnings name what was left out, and why.
	Warnings []string `json:"warnings,omitempty"`
}
