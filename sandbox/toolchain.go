package sandbox

// Toolchain is one language's tools, found from the user's PATH.
type Toolchain struct {
	Name string `json:"name"`
	Root string `json:"root"`
	// Bin is the folder to put on the shell's PATH.
	Bin string `json:"bin,omitempty"`
	// Caches are the host's download caches, which the shell may read, less
	// the Secrets inside them.
	Caches  []string `json:"caches,omitempty"`
	Secrets []string `json:"secrets,omitempty"`
	// Env is what the toolchain needs set, as KEY=VALUE.
	Env []string `json:"env,omitempty"`
}

// BuildFacts is what the toolchains have in common.
type BuildFacts struct {
	// Registries lists, as URLs with no password, the package registries that
	// the user's own toolchains are set to use. @packages stands for their hosts.
	Registries []string
	// Root is the root of the repository or monorepo, if the workspace lies below it.
	Root string
}

func (d *draft) toolchains() {
	if !d.shell {
		return
	}
	for _, tc := range d.facts.Toolchains {
		d.give(ReadOnly, ForToolchain, tc.Root)
		d.give(ReadOnly, ForToolchain, tc.Caches...)
		d.freeze(ForToolchain, tc.Caches...)
		d.hide(ForToolchain, tc.Secrets...)
	}
}

func (d *draft) caches() {}
