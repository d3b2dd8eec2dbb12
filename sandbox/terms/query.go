package terms

import "encoding/json"

// Query is what a probe is asked about. Only the user and Bulkhead fill it in.
type Query struct {
	// Workspace is the project's folder, absolute.
	Workspace string
	// Program is the worker program, with which the probe starts a sandbox.
	Program string
	// Environ is the user's environment, as KEY=VALUE, with no key in it.
	Environ []string
	// AllowRead and AllowWrite are further absolute paths that the user grants.
	AllowRead, AllowWrite []string
	// SavedRead and SavedWrite are the same, from the user's answers. One that is gone is passed over.
	SavedRead, SavedWrite []string
	// Git is another machine's IdentityFacts.Author, which this one's own git settings override.
	Git string
	// AllowEnv names further variables that the shell gets.
	AllowEnv []string
	// Own lists Bulkhead's programs, settings and state, and files that hold
	// its keys. No worker reaches them, even inside a granted folder.
	Own []string
	// CacheDir is the folder under which each project's private home, caches
	// and scratch folders are kept. A worker gets only its own part.
	CacheDir string
	// Session names this session's scratch folder.
	Session string
	// DataDir is the project's folder in Bulkhead's state, for workers with policy.Data.
	DataDir string
	// StoreDir is the store's folder in Bulkhead's state, and Documents the folders that are named for the index.
	StoreDir  string
	Documents []string
	// TreesDir is where Bulkhead keeps git worktrees. Worktree names the one that takes the place of Workspace, if any.
	TreesDir, Worktree string
	// Hide lists the patterns of untracked files to hide, as in a .gitignore.
	Hide []string
	// WarmCaches lets the project's caches start from the host's.
	WarmCaches bool
	// Named has the paths of the workers with policy.Named, as a JSON object of Reach by worker.
	Named json.RawMessage `json:",omitempty"`
	// Options has the settings that only backends read, by key.
	Options map[string]string `json:",omitempty"`
	// Bare asks only for the workers that stay here when the workspace is remote. An empty folder stands in for it.
	Bare bool
	// TryAll asks for Facts.Backends.
	TryAll bool
	// Packages asks for BuildFacts.Registries.
	Packages bool
	// Signing lets the signer use the user's key, and SSHAgent their ssh-agent.
	Signing, SSHAgent bool
	Limits            Limits
}

// Limits bound one sandbox. In a query, zero asks for the default.
type Limits struct {
	Processes int `json:"processes,omitempty"`
	MemoryMiB int `json:"memory_mib,omitempty"`
	TempMiB   int `json:"temp_mib,omitempty"`
}
