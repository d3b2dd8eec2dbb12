package sandbox

// Toolchain is one language's tools, found from the user's PATH.
type Toolchain struct {
	Name string `json:"name"`
	Root string `json:"root"`
}

// BuildFacts is what the shell needs for the user's toolchains to work.
type BuildFacts struct {
	// Registries lists, as URLs with no password, the package registries that
	// the user's own toolchains are set to use. @packages stands for their hosts.
	Registries []string
	// Root is the root of the repository or monorepo, if the workspace lies below it.
	Root string
	// Paths may be read, less the Secrets inside them.
	Paths, Secrets []string
	// Env is what the toolchains need set, as KEY=VALUE.
	Env []string
	// Layered lays the project's caches over the host's. Plain serves without
	// overlays: the host's are read-only, for the tools that can read through.
	Layered, Plain Caches
}

// Caches is one way to start the project's caches from the host's.
type Caches struct {
	Mounts []Mount
	Env    []string
}

// ImageFacts describes an image that stands in for the host's system and toolchains.
type ImageFacts struct {
	// Ref is its name with its digest.
	Ref string
	// Env is the environment that it sets, as KEY=VALUE.
	Env []string
}
