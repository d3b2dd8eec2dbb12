package sandbox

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
}

// Facts is what a probe learned. Paths have no links in them.
type Facts struct {
	Isolation Isolation
	Workspace string
	// Scratch is where the session's long output is saved.
	Scratch string
	// Toolchains lists what the shell can build with.
	Toolchains []Toolchain
}

// Toolchain is one language's tools, found from the user's PATH.
type Toolchain struct {
	Name string `json:"name"`
	Root string `json:"root"`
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
	// Fix says how to get full strength.
	Fix string `json:"fix,omitempty"`
}
