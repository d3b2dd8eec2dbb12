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

// RemoteNews is one change in the link to a remote host.
type RemoteNews struct {
	Host  string    `json:"host"`
	State LinkState `json:"state"`
	// Text says why, and may quote the host. Lines after the first are hints.
	Text string `json:"text,omitempty"`
	// Sent and Total count the bytes of the worker program, while that is sent.
	Sent  int64 `json:"sent,omitempty"`
	Total int64 `json:"total,omitempty"`
	// GraceSeconds is how much longer the host keeps its sandboxes, while the link is down.
	GraceSeconds int `json:"grace_seconds,omitempty"`
}
