package terms

import (
	"encoding/json"

	"bulkhead/workers/sdk/wire"
)

// View is a machine's sandbox.Facts as the supervisor holds them: the few fields
// that it reads, which are described there, and the Rest, which it hands back.
type View struct {
	Isolation                                          Isolation
	Workspace, OS, UserHome, Scratch, Trees            string
	Root, Author                                       string
	AllowRead, AllowWrite, Gone, Documents, Registries []string
	OwnLoopback, Mounts, NoSettings                    bool
	Toolchains, Backends, Rest                         json.RawMessage
	Repos                                              RepoView
	// Hidden is what the warden has found. Edition changes with it, and when a hidden file is replaced.
	Hidden  wire.HiddenFiles
	Edition int
}

// RepoView is the part of a View that is replaced when the repositories change.
type RepoView struct {
	// Found says that there are any, and Served that the shell has a private copy of one.
	Found, Served bool
	Notes         []string
	Stamps        [][]byte
	Rest          json.RawMessage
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
