package sandbox

// RepoFacts describes the workspace's repositories.
type RepoFacts struct {
	List []Repo
	// Guarded lists the config files, hooks and pointer files that the user's git
	// trusts. Some do not exist, and would be trusted if they did.
	Guarded []string
	// Frozen lists what keeps the hooks and config that live in writable places as they are.
	Frozen []string
	// Needed lists further hooks and borrowed objects.
	Needed []string
	// Notes are for the user, before the first command.
	Notes []string
	// Stamps, each in JSON, hold until a repository changes from how it was last synchronised.
	Stamps [][]byte
}

// Repo is one work tree and its git folders, whose links have been verified.
type Repo struct {
	ID string
	// Tree is the top of the work tree, and Prefix the workspace's path in it, if that is lower.
	Tree, Prefix string
	// Dir is the git folder, and Common the one that a linked worktree shares. Pointer is the .git file, if any.
	Dir, Common, Pointer string
	// Hooks and Info are the folders that hold Common's hooks and ignore rules, if there are any.
	Hooks, Info string
	// Stubs is a folder of hooks that each install rewrites, and OwnStubs the shell's copy of it.
	Stubs, OwnStubs string
	// Private is the shell's git folder. It is empty if the repository stays read-only.
	Private string
	// Shown holds copies of the config with no token in them, and Side is where the shell finds that and the objects.
	Shown, Side string
	// Masks put those copies in the place of the config, and hide the logs.
	Masks []Mount
	// Wiring is how the config and hooks stood, as a stamp in JSON.
	Wiring []byte
	SHA256 bool
	Sparse bool
}

// Served lists the repositories of which the shell has a private copy.
func (f Facts) Served() (served []Repo) {
	for _, r := range f.Repos.List {
		if f.Can.Mounts && r.Private != "" {
			served = append(served, r)
		}
	}
	return served
}
