// Package adapt makes toolchains honour the sandbox's proxy and certificates.
// It runs inside the shell's sandbox and is a convenience: the walls hold without it.
package adapt

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
)

// Proxy is the way out of the shell's sandbox.
type Proxy struct {
	// URL is an http:// address, which also speaks SOCKS5. It may have a user and password.
	URL *url.URL
	// ExtraCA is PEM certificates to trust beside the system's. It may be empty.
	ExtraCA []byte
	// Dir is a private, writable folder.
	Dir string
}

// Environment returns the variables to set, as KEY=VALUE. They win over
// HTTP_PROXY and its kin, which are already set, and add to the values that the
// process has. After an error, they still serve the other toolchains.
func Environment(p Proxy) ([]string, error) {
	a := &adapter{Proxy: p}
	roots := a.certificates()
	a.golang()
	a.node()
	a.java(roots)
	return a.env, a.err
}

type adapter struct {
	Proxy
	env []string
	err error
}

func (a *adapter) set(value string, names ...string) {
	for _, name := range names {
		a.env = append(a.env, name+"="+value)
	}
}

// add puts options before those that a variable has, so that the user's win.
func (a *adapter) add(options string, names ...string) {
	for _, name := range names {
		if has := os.Getenv(name); has != "" {
			a.set(options+" "+has, name)
		} else {
			a.set(options, name)
		}
	}
}

// write makes a file in Dir. It returns the path, or nothing if it failed.
func (a *adapter) write(name string, content []byte, mode os.FileMode) string {
	path := filepath.Join(a.Dir, name)
	if err := os.WriteFile(path, content, mode); err != nil {
		a.err = errors.Join(a.err, err)
		return ""
	}
	return path
}
