package sandbox

// RepoFacts describes the workspace's repositories.
type RepoFacts struct{}

func (d *draft) repositories() { d.freeze(ForGit, d.facts.Git...) }

func (d *draft) privateGit() {}
