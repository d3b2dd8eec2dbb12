package sandbox

// GitBriefing is what a worker that guards, synchronises or adds to the repositories is told of the machine.
type GitBriefing struct {
	Repos []Repo
	// Mounts are the worker's own, and Hidden the workspace's hidden files.
	Mounts []Mount
	Hidden []string
}

// WardenBriefing is what the warden is told of the machine. Paths are absolute and free of links.
type WardenBriefing struct {
	// Variables are names to look for in hidden env files.
	Variables []string
	// Git has the user's repositories, and Guarded the hooks and config that they name elsewhere.
	Git, Guarded []string
	// Cache is a folder outside the workspace in which commands can write.
	Cache string
	// Mounts says that the backend masks hidden files, and keeps Git and Guarded read-only.
	Mounts bool
	// Masks says that it masks them with no mounts, so that a mask need not follow its file.
	Masks bool `json:",omitempty"`
}
