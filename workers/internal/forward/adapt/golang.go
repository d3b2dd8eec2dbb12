package adapt

import (
	"os"
	"regexp"
	"strings"
)

// golang deals with a module proxy on the host's loopback. Go uses no HTTP proxy
// for such an address, and a sandbox that shares the loopback, as a password
// shows, cannot connect to it. With a final dot it is a name like any other.
func (a *adapter) golang() {
	for _, name := range []string{"GOPROXY", "GOSUMDB"} {
		value := os.Getenv(name)
		if a.URL.User != nil && (strings.Contains(value, "://127.") || strings.Contains(value, "://localhost")) {
			a.set(regexp.MustCompile(`(://(?:localhost|127(?:\.\d+){3}))([:/,|]|$)`).ReplaceAllString(value, "$1.$2"), name)
		}
	}
}
