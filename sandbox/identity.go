package sandbox

// IdentityFacts is what is taken from the user's own git settings.
type IdentityFacts struct{}

func (d *draft) identity() {}

// gitEnvironment is for every worker that runs git.
func (d *draft) gitEnvironment() []string {
	return []string{
		// Other users' files appear as nobody's in a user namespace. Git's check
		// guards against running their config, which in here can do no more harm
		// than the command itself.
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=safe.directory", "GIT_CONFIG_VALUE_0=*",
		"GIT_CONFIG_NOSYSTEM=1", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0",
	}
}
