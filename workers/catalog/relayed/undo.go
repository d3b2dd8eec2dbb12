package relayed

// Undo puts back what the latest turn changed, unless a field says otherwise.
type Undo struct {
	// List only lists the checkpoints. Diff only shows one's changes, with hunks.
	List bool `json:"list,omitempty"`
	Diff bool `json:"diff,omitempty"`
	// Redo takes back the latest undo.
	Redo bool `json:"redo,omitempty"`
	// Checkpoint is the ID of the one to use.
	Checkpoint int `json:"checkpoint,omitempty"`
	// Edit is a file whose latest edit is to be undone.
	Edit string `json:"edit,omitempty"`
	// Files narrows it to these files or folders, each with indexes into its Hunks, or none for all.
	Files  map[string][]int `json:"files,omitempty"`
	DryRun bool             `json:"dry_run,omitempty"`
	// Force overwrites later edits. Keep leaves them, and counts the undo as finished.
	Force bool `json:"force,omitempty"`
	Keep  bool `json:"keep,omitempty"`
}

// UndoReport is what an Undo did, or would do.
type UndoReport struct {
	// Checkpoints is the one that was used, or for List all, newest first.
	Checkpoints []Checkpoint `json:"checkpoints"`
	Changes     Changes      `json:"changes"`
	// Conflicts counts the files that were changed later. Unfinished says that files are left to put back.
	Conflicts  int  `json:"conflicts,omitempty"`
	Unfinished bool `json:"unfinished,omitempty"`
}

// Checkpoint is one step of the workspace's history.
type Checkpoint struct {
	ID int `json:"id"`
	// Kind is turn, undo or redo. State is empty, running, killed or undone.
	Kind    string `json:"kind"`
	State   string `json:"state,omitempty"`
	Time    int64  `json:"time"`
	Session string `json:"session,omitempty"`
	Title   string `json:"title"`
	Files   int    `json:"files"`
}

// Changes is what a step did to the workspace. Total counts all, of which Files has the first.
type Changes struct {
	Files []FileChange `json:"files"`
	Total int          `json:"total"`
	Notes []string     `json:"notes,omitempty"`
	// Worktree says that they are in the session's worktree, which `bulkhead undo` does not reach.
	Worktree bool `json:"worktree,omitempty"`
}

// FileChange is one path in the workspace, quoted as in Go if it is not plain text. A folder's ends in a slash.
type FileChange struct {
	Path string `json:"path"`
	// Action is added, deleted or changed.
	Action  string `json:"action"`
	Added   int    `json:"added,omitempty"`
	Removed int    `json:"removed,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// Runs says what runs the file later, unasked. Left says why undo leaves it.
	Runs  string   `json:"runs,omitempty"`
	Left  string   `json:"left,omitempty"`
	Hunks []string `json:"hunks,omitempty"`
}
