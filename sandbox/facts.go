package sandbox

import (
	"encoding/json"
	"path/filepath"

	"bulkhead/policy"
)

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
	// TryAll asks for Facts.Backends.
	TryAll bool
	// Packages asks for BuildFacts.Registries.
	Packages bool
	// Signing lets the signer use the user's key, and SSHAgent their ssh-agent.
	Signing, SSHAgent bool
	Limits            Limits
}

// Facts is what a probe learned. Paths have no links in them.
type Facts struct {
	Isolation Isolation
	Workspace string
	CacheDir  string
	// OS is as runtime.GOOS has it, and UserHome the user's own folder, which no worker gets.
	OS, UserHome string
	// Gone lists the query's saved paths and documents that were passed over.
	Gone []string
	// Scratch is where the session's long output is saved.
	Scratch string
	// Toolchains lists what the shell can build with.
	Toolchains []Toolchain

	// AllowRead and AllowWrite are the query's paths, resolved.
	AllowRead, AllowWrite []string
	// Own lists those of the query's own paths that exist, and its CacheDir.
	Own []string
	// Frozen lists folders that must not be written, because one of Bulkhead's
	// own paths could be made or replaced in them.
	Frozen []string
	// Git lists the repositories' folders and pointer files in writable places.
	Git []string
	// System and Links are the parts of the operating system that builds need.
	System []string
	Links  []Link
	// Home is the project's private home folder, which holds its caches.
	Home string
	// Temp is the project's private temp folder. It is empty where the backend
	// gives each sandbox a /tmp of its own.
	Temp string
	// Path is the user's PATH, absolute entries only.
	Path []string
	// Env holds the user's name and locale, and AllowEnv the variables that the
	// query named, both as KEY=VALUE.
	Env, AllowEnv []string
	// Data is the query's DataDir, with a folder for each row that has policy.Data.
	Data string
	// Store, Documents and Library are for the extras of those names. Library says where names in ~/.agents lead, if they may.
	Store     string
	Documents []string
	Library   map[string]string
	// Trees is the project's folder of worktrees, which may not exist yet. If Workspace is in one, Origin is the user's own.
	Trees, Origin string

	// Backends has every backend of this system, tried for real.
	Backends []BackendStatus

	Can      Abilities
	Limits   Limits
	Build    BuildFacts
	Repos    RepoFacts
	Identity IdentityFacts
	Watch    WatchFacts
}

// Abilities says which parts of a grant the backend can carry out here.
type Abilities struct {
	// Mounts is Mount.Source, and hiding or freezing a path inside a granted folder.
	Mounts bool
	// Overlays is Mount.Upper.
	Overlays bool
	// OwnLoopback says that nothing outside the sandbox shares its localhost.
	OwnLoopback bool
}

// Writable lists the places where a worker may be able to write.
func (f Facts) Writable() []string {
	return append([]string{f.Workspace, f.CacheDir, f.Origin}, f.AllowWrite...)
}

// Strength ranks a backend on one machine.
type Strength string

// The strengths.
const (
	Full    Strength = "full"
	Reduced Strength = "reduced"
	None    Strength = "none"
)

// Isolation is what a backend enforces on this machine.
type Isolation struct {
	Backend  string   `json:"backend"`
	Strength Strength `json:"strength"`
	// Layers names the mechanisms in force, such as "seccomp".
	Layers []string `json:"layers,omitempty"`
	// Gaps says, a sentence each, what is not protected. Empty at full strength.
	Gaps []string `json:"gaps,omitempty"`
	// Limits says how processes, memory and temp space are bounded.
	Limits string `json:"limits,omitempty"`
	// Fix says how to get full strength.
	Fix string `json:"fix,omitempty"`
}

// BackendStatus is the outcome of starting one backend: Isolation, or a Problem and its Fix.
type BackendStatus struct {
	Name      string     `json:"name"`
	Isolation *Isolation `json:"isolation,omitempty"`
	Problem   string     `json:"problem,omitempty"`
	Fix       string     `json:"fix,omitempty"`
}

// DataOf is the folder of a row that has policy.Data.
func (f Facts) DataOf(row policy.Row) string {
	if f.Data == "" {
		return ""
	}
	return filepath.Join(f.Data, row.Worker)
}
