package sandbox

import (
	"path/filepath"

	"bulkhead/policy"
)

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
	// NoSettings says that the workspace surely has no .bulkhead, and so no settings of its own.
	NoSettings bool `json:",omitempty"`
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
	// Developer has the folders of Apple's tools, which lie in System and come before it on PATH.
	Developer []string `json:",omitempty"`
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
	// Unset has the names in the query's AllowEnv that the user's environment lacks. A hidden file may define them.
	Unset []string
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
	// Verified is set if the query had VerifyOption.
	Verified *Verification `json:",omitempty"`

	// Image is the user's toolchain image, on a backend that has one.
	Image ImageFacts `json:",omitzero"`

	Can      Abilities
	Limits   Limits
	Build    BuildFacts
	Repos    RepoFacts
	Identity IdentityFacts
	Watch    WatchFacts
	Apart    ApartFacts
	Windows  WindowsFacts `json:",omitzero"`
}

// Abilities says which parts of a grant the backend can carry out here.
type Abilities struct {
	// Mounts is Mount.Source, and hiding or freezing a path inside a granted folder.
	Mounts bool
	// Masks is the hiding and freezing alone, for a backend that has no Mounts.
	Masks bool
	// Records is what ForRecords asks, for a backend that has no Mounts.
	Records bool `json:",omitempty"`
	// Overlays is Mount.Upper.
	Overlays bool
	// OwnLoopback says that nothing outside the sandbox shares its localhost.
	OwnLoopback bool
}

// Writable lists the places where a worker may be able to write.
func (f Facts) Writable() []string {
	return append(append([]string{f.Workspace, f.CacheDir, f.Origin}, f.AllowWrite...), f.Apart.Written...)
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
