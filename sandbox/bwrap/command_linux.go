package bwrap

import (
	"path/filepath"
	"slices"

	"bulkhead/sandbox"
)

// command translates a grant into bwrap's command line, up to the worker's
// program. folders says which of the grant's paths are folders.
//
// It uses only options that bwrap 0.4 has. The launcher makes the new session
// and binds the sandbox's life to its own, and seccomp refuses nested namespaces.
func command(bwrap string, s sandbox.Spec, folders map[string]bool, extra ...string) []string {
	args := append([]string{bwrap, "--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--as-pid-1"}, extra...)
	if s.Grant.Exec {
		args = append(args, "--proc", "/proc", "--dev", "/dev")
	}
	if s.Grant.PrivateTmp {
		args = append(args, "--tmpfs", "/tmp")
	}
	// Sealed last, since a later mount may need a mount point made inside.
	seal := []string{"--remount-ro", "/"}
	for _, m := range s.Grant.Mounts {
		switch {
		case m.Access == sandbox.ReadWrite:
			args = append(args, "--bind", m.Path, m.Path)
		case m.Access == sandbox.ReadOnly:
			args = append(args, "--ro-bind", m.Path, m.Path)
		case folders[m.Path]:
			args = append(args, "--tmpfs", m.Path)
			seal = append(seal, "--remount-ro", m.Path)
		default:
			// Devices are off on this mount, so opening it fails rather than reads as empty.
			args = append(args, "--ro-bind", "/dev/null", m.Path)
		}
	}
	for _, l := range s.Grant.Links {
		args = append(args, "--symlink", l.Target, l.Path)
	}
	// The program's own path may be hidden.
	inside := filepath.Join("/.bulkhead", filepath.Base(s.Program))
	return slices.Concat(args, []string{"--ro-bind", s.Program, inside}, seal, []string{"--", inside})
}
