// Package adapt makes toolchains honour the sandbox's proxy and certificates.
package adapt

import "net/url"

// Proxy is the way out of the shell's sandbox.
type Proxy struct {
	// URL is an http:// address, which also speaks SOCKS5. It may have a user and password.
	URL *url.URL
	// ExtraCA is PEM certificates to trust beside the system's. It may be empty.
	ExtraCA []byte
	// Dir is a private, writable folder.
	Dir string
}

// Environment returns the variables to set, as KEY=VALUE. They win over HTTP_PROXY and its kin, which are already set.
func Environment(Proxy) ([]string, error) { return []string{"NODE_USE_ENV_PROXY=1"}, nil }
