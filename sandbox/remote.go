package sandbox

// The states of a link, beside those of package terms.
const (
	Connecting LinkState = "connecting"
	Sending    LinkState = "sending"
	Down       LinkState = "down"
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
