package sandbox

// Grant is all that a worker gets beyond its own program. The zero value is nothing.
type Grant struct {
	// Mounts are in order: a later one overrides an earlier one that contains it.
	Mounts []Mount `json:"mounts"`
	// Env is the whole environment, as KEY=VALUE.
	Env []string `json:"env"`
	// Dir is the working folder, if any.
	Dir string `json:"dir,omitempty"`
	// Exec lets the worker start other programs. It brings /proc, the harmless
	// devices and new terminals with it.
	Exec bool `json:"exec"`
	// Links are the system's own, such as /bin. They give no access.
	Links []Link `json:"links,omitempty"`
	// PrivateTmp asks for an empty /tmp that ends with the sandbox.
	PrivateTmp bool `json:"private_tmp,omitempty"`
}

// Link is a symbolic link that a backend with its own file tree must make.
type Link struct {
	Path   string `json:"path"`
	Target string `json:"target"`
}

// Access is how a path is given to a worker.
type Access string

// The kinds of access.
const (
	ReadOnly  Access = "read-only"
	ReadWrite Access = "read-write"
	// Hidden takes a path out of a folder granted earlier.
	Hidden Access = "hidden"
)

// Purpose says why a path is in a grant.
type Purpose string

// The purposes.
const (
	ForWorkspace Purpose = "workspace"
	ForGit       Purpose = "git"
	ForUser      Purpose = "allowed by you"
	ForOwn       Purpose = "Bulkhead's own"
	ForScratch   Purpose = "saved output"
	ForSystem    Purpose = "system"
	ForToolchain Purpose = "toolchain"
	ForPrivate   Purpose = "private to the project"
	// ForPin marks a folder that cannot be renamed, since it leads to a protected path.
	ForPin Purpose = "held in place"
)

// Mount gives or hides one path, which is the same inside as outside.
type Mount struct {
	Path    string  `json:"path"`
	Access  Access  `json:"access"`
	Purpose Purpose `json:"purpose"`
}
