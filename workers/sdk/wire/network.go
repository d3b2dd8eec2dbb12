package wire

// The channels of a worker with egress speak HTTP/1.1 to a proxy: CONNECT for a
// tunnel, or a request with an absolute URI, for which the supervisor does any TLS.
const (
	// ProxyHeader marks an answer as the supervisor's own. Its body says what failed.
	ProxyHeader = "Bulkhead-Proxy"
	// ProxyRefused and ProxyFailed are its values: a rule refused, or the host did not answer.
	ProxyRefused = "refused"
	ProxyFailed  = "failed"

	// OwnDomain ends the names that the supervisor serves itself.
	OwnDomain = ".bulkhead.invalid"
	// SearchHost stands for the user's search service, whose kind is in SearchHeader.
	SearchHost   = "search" + OwnDomain
	SearchHeader = "Bulkhead-Search"

	// ToolForward is the service that starts the proxy in the shell's sandbox.
	ToolForward = "forward"
)

// Forwarding is the argument of ToolForward.
type Forwarding struct {
	// Shared says that programs outside the sandbox can reach its localhost.
	Shared bool `json:"shared,omitempty"`
	// CA is the company's certificates, as PEM.
	CA []byte `json:"ca,omitempty"`
	// Loopback lists the allowed HOST:PORT on the supervisor's own loopback.
	Loopback []string `json:"loopback,omitempty"`
	// Origins lists, as SCHEME://HOST:PORT, where the supervisor adds a credential.
	Origins []string `json:"origins,omitempty"`
	// Env has, as KEY=VALUE, placeholders for the keys that programs expect.
	Env []string `json:"env,omitempty"`
}
