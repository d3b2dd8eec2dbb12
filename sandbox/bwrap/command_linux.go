package bwrap

import (
	"slices"
	"strconv"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/plan"
)

// command translates a grant into bwrap's command line, up to the worker's
// program.
//
// Overlays and sizes aside, it uses only options that bwrap 0.4 has. The launcher makes the new
// session and binds the sandbox's life to its own, and seccomp refuses nested namespaces.
func command(bwrap string, s sandbox.Spec, steps []plan.Step, extra ...string) []string {
	args := append([]string{bwrap, "--unshare-all", "--unshare-user", "--cap-drop", "ALL", "--as-pid-1"}, extra...)
	// Sealed last, since a later mount may need a mount point made inside.
	seal := []string{"--remount-ro", "/"}
	var size []string
	if mib := s.Grant.Limits.TempMiB; mib > 0 {
		size = []string{"--size", strconv.FormatInt(int64(mib)<<20, 10)}
	}
	if s.Grant.Exec {
		args = slices.Concat(args, []string{"--proc", "/proc", "--dev", "/dev"}, size, []string{"--tmpfs", "/dev/shm"})
		seal = append(seal, "--remount-ro", "/dev")
	}
	if s.Grant.PrivateTmp {
		args = slices.Concat(args, size, []string{"--tmpfs", "/tmp"})
	}
	for _, m := range steps {
		switch {
		case m.Kind == plan.Overlay:
			args = append(args, "--overlay-src", m.Source, "--overlay", m.Upper, m.Work, m.Path)
		case m.Kind == plan.Bind && m.Writable:
			args = append(args, "--bind", m.Source, m.Path)
		case m.Kind == plan.Bind:
			args = append(args, "--ro-bind", m.Source, m.Path)
		case m.IsDir:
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
	inside := plan.Inside(s.Program)
	return slices.Concat(args, []string{"--ro-bind", s.Program, inside}, seal, []string{"--", inside})
}
