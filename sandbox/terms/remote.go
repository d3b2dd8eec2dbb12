package terms

// LinkState is how the way to a remote host stands.
type LinkState string

// The states that the supervisor tells apart. In package sandbox's others, the link is not up.
const (
	Up LinkState = "up"
	// Lost says that the host's sandboxes are gone. The next call connects afresh.
	Lost LinkState = "lost"
	// Note is no state: it carries a warning, and leaves the state as it was.
	Note LinkState = "note"
)
