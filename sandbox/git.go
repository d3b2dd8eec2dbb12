package sandbox

// RepoFacts describes the workspace's repositories.
type RepoFacts struct {
	// Guarded lists the config files, hooks and pointer files that the user's git
	// trusts. Some do not exist, and would be trusted if they did.
	Guarded []string
}

func (d *draft) repositories() { d.freeze(ForGit, d.facts.Git...) }

func (d *draft) privateGit() {}
