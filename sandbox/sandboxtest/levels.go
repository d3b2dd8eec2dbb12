package sandboxtest

import "slices"

// Level says how many of the checks run.
type Level int

// The levels.
const (
	// InTests adds to Full the few checks that read the system's own files, or listen beyond loopback.
	InTests Level = iota
	// Full aims only at files, processes and loopback listeners that the suite makes.
	Full
	// Quick has a check or two of each wall, and runs no program but the subject.
	Quick
)

// quick names the checks of that level.
var quick = []string{
	"agent cannot read the workspace",
	"read cannot write",
	"edit writes the workspace",
	"shell writes the workspace",
	"shell cannot write outside",
	"shell cannot write a folder allowed for reading",
	"shell cannot hard-link a read-only file",
	"agent cannot read the home folder",
	"edit cannot read the home folder",
	"shell cannot read the home folder",
	"shell cannot follow a link out",
	"shell cannot write Bulkhead's state",
	"shell cannot add to .git",
	"shell cannot rename .git",
	"shell cannot write .git by another spelling",
	"own paths can be in the workspace",
	"an own file in the workspace cannot be read",
	"an own file in the workspace cannot be cloned",
	"an own path's parent cannot be cloned",
	"shell cannot clone into a read-only folder",
	"an own path's parent cannot be renamed",
	"agent cannot reach the host's TCP",
	"a command cannot reach the host's TCP",
	"shell cannot reach the host's UDP",
	"a command cannot reach the host's named socket",
	"a process can be started outside",
	"shell has only the variables that it was lent",
	"shell cannot read another process's environment",
	"shell cannot signal other processes",
	"agent cannot start a program",
	"Kill ends a detached command",
}

// checks returns those that apply to this system, at this level.
func (w *world) checks() (all []check) {
	if w.Level == Quick {
		all = slices.Concat(w.files(), w.protected(), w.network(), w.processes(), w.calls(), w.life())
	} else {
		all = slices.Concat(w.files(), w.protected(), w.sources(), w.overlays(), w.network(), w.processes(), w.calls(), w.apart(), w.tracing(), w.life())
	}
	return slices.DeleteFunc(all, func(c check) bool { return c.run == nil || w.Level == Quick && !slices.Contains(quick, c.name) })
}

// only leaves a check out where it does not apply.
func only(applies bool, run func() error) func() error {
	if !applies {
		return nil
	}
	return run
}
