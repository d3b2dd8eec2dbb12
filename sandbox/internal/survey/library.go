package survey

import (
	"path/filepath"

	"bulkhead/sandbox"
)

// library finds the user's own skills, roles and hooks.
func library(f *sandbox.Facts, _ sandbox.Query) error {
	f.Library = map[string]string{}
	for _, kind := range []string{"skills", "roles", "hooks"} {
		if real, err := Resolve(filepath.Join(f.UserHome, ".agents", kind), f.Writable()); err == nil && filepath.IsAbs(f.UserHome) && isDir(real) {
			f.Library[kind] = real
		}
	}
	return nil
}
