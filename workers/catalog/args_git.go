package catalog

// GitStatusArgs are the arguments of git_status.
type GitStatusArgs struct {
}

// GitDiffArgs are the arguments of git_diff.
type GitDiffArgs struct {
	Paths []string `json:"paths,omitempty" jsonschema:"Only these paths."`
}

// GitLogArgs are the arguments of git_log.
type GitLogArgs struct {
	Paths []string `json:"paths,omitempty" jsonschema:"Only these paths."`
}

// GitCommitArgs are the arguments of git_commit.
type GitCommitArgs struct {
	Message string   `json:"message" jsonschema:"The commit message."`
	Paths   []string `json:"paths,omitempty" jsonschema:"Only these paths."`
}
