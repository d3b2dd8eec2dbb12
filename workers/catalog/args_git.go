package catalog

// GitStatusArgs are the arguments of git_status.
type GitStatusArgs struct {
	Paths []string `json:"paths,omitempty" jsonschema:"Only these files or folders."`
}

// GitDiffArgs are the arguments of git_diff.
type GitDiffArgs struct {
	Paths    []string `json:"paths,omitempty" jsonschema:"Only these files or folders."`
	Staged   bool     `json:"staged,omitempty" jsonschema:"Show what is staged, rather than what is not."`
	Revision string   `json:"revision,omitempty" jsonschema:"A commit to compare with, such as HEAD, or a range such as main...HEAD."`
	Stat     bool     `json:"stat,omitempty" jsonschema:"Only count each file's changed lines."`
}

// GitLogArgs are the arguments of git_log.
type GitLogArgs struct {
	Paths    []string `json:"paths,omitempty" jsonschema:"Only commits that change these files or folders."`
	Revision string   `json:"revision,omitempty" jsonschema:"Where to start, or a range such as main..HEAD. The default is HEAD."`
	Limit    int      `json:"limit,omitempty" jsonschema:"The most commits to show. The default is 20, the most 500."`
	Grep     string   `json:"grep,omitempty" jsonschema:"Only commits whose message has this text, in any case."`
	Patch    bool     `json:"patch,omitempty" jsonschema:"Show each commit's whole message and diff."`
}

// GitCommitArgs are the arguments of git_commit.
type GitCommitArgs struct {
	Message string   `json:"message" jsonschema:"The commit message."`
	Paths   []string `json:"paths,omitempty" jsonschema:"Commit only these files or folders."`
}
