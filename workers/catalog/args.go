package catalog

import (
	"bulkhead/workers/catalog/spec"
)

// ReadArgs are the arguments of read.
type ReadArgs struct {
	Path   string `json:"path" jsonschema:"The file, absolute or relative to the workspace."`
	Offset int    `json:"offset,omitempty" jsonschema:"The first line to show, counted from 1."`
	Limit  int    `json:"limit,omitempty" jsonschema:"The most lines to show. At most 2000, which is the default."`
}

// WriteArgs are the arguments of write.
type WriteArgs struct {
	Path    string `json:"path" jsonschema:"The file, absolute or relative to the workspace."`
	Content string `json:"content" jsonschema:"The whole new content."`
}

// Replacement is one change to a file's text.
type Replacement struct {
	OldString  string `json:"old_string" jsonschema:"The text to replace, exactly as it stands in the file."`
	NewString  string `json:"new_string" jsonschema:"The text to put in its place."`
	ReplaceAll bool   `json:"replace_all,omitempty" jsonschema:"Replace every occurrence. Otherwise there must be exactly one."`
}

// EditArgs are the arguments of edit.
type EditArgs struct {
	Path string `json:"path" jsonschema:"The file, absolute or relative to the workspace."`
	Replacement
}

// MultiEditArgs are the arguments of multi_edit.
type MultiEditArgs struct {
	Path  string        `json:"path" jsonschema:"The file, absolute or relative to the workspace."`
	Edits []Replacement `json:"edits" jsonschema:"The replacements, applied in order."`
}

// ListDirArgs are the arguments of list_dir.
type ListDirArgs struct {
	Path string `json:"path,omitempty" jsonschema:"The folder. The default is the workspace."`
}

// GlobArgs are the arguments of glob.
type GlobArgs struct {
	Pattern string `json:"pattern" jsonschema:"A glob such as **/*.go or src/*.{ts,tsx}."`
	Path    string `json:"path,omitempty" jsonschema:"The folder to search. The default is the workspace."`
}

// GrepArgs are the arguments of grep.
type GrepArgs struct {
	Pattern string `json:"pattern" jsonschema:"A regular expression in RE2 syntax. Begin with (?i) to ignore case."`
	Path    string `json:"path,omitempty" jsonschema:"The file or folder to search. The default is the workspace."`
	Glob    string `json:"glob,omitempty" jsonschema:"Search only files that match this glob, such as *.go."`
}

// BashArgs are the arguments of bash.
type BashArgs struct {
	Command    string  `json:"command" jsonschema:"The command line."`
	Timeout    float64 `json:"timeout,omitempty" jsonschema:"Seconds after which the command is stopped. The default is 120, the most 3600."`
	Background bool    `json:"background,omitempty" jsonschema:"Return at once with a job's number, and leave the command running."`
}

// The limits on a bash call's time, in seconds.
const (
	BashDefaultTimeout = spec.BashDefaultTimeout
	BashMaxTimeout     = spec.BashMaxTimeout
)
