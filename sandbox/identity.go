package sandbox

// ForSigning marks the user's keys and the sockets of their agents, which only the signer gets.
const ForSigning Purpose = "your signing key"

// IdentityFacts is what is taken from the user's own git and ssh settings.
type IdentityFacts struct {
	// Dir holds the harmless part of those settings, and programs that stand in for ssh and gpg.
	Dir string
	// Env names the author and the committer, as KEY=VALUE.
	Env []string
	// Author is git config that says who the user is and whether they sign, for a remote workspace.
	Author string
	// Keys and KeyEnv are the signer's paths and variables, and KeyTemp its
	// temp folder where it cannot have a /tmp of its own.
	Keys, KeyEnv []string
	KeyTemp      string
}
