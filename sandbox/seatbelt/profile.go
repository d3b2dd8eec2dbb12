// Package seatbelt starts workers under macOS's sandbox-exec, with a profile that
// denies what the grant does not give. Apple does not document the language, so
// the backend trusts nothing that it writes until package verify has seen it hold.
package seatbelt

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

const (
	// Program is taken by this path alone, which the system's volume protects.
	Program = "/usr/bin/sandbox-exec"
	// maxPath is the system's PATH_MAX less the closing zero, and maxArguments half of its ARG_MAX.
	maxPath, maxArguments = 1023, 512 << 10
)

// Profile is a worker's walls.
type Profile struct {
	// Text names no path of the user's, so none can be read as a rule.
	Text string
	// Params are those paths, as NAME=VALUE.
	Params []string
}

// Command runs the program whose path and arguments are added to it.
func (p Profile) Command() []string {
	words := []string{Program, "-p", p.Text}
	for _, param := range p.Params {
		words = append(words, "-D", param)
	}
	return append(words, "--")
}

// ProfileFor translates a grant. It is pure. port is that of the worker's own proxy, or 0.
//
// Of the rules for one operation the last that matches decides, but a rule for a
// whole family such as file-read* yields to any for one of its members. So a path
// is taken away in the very words by which it was given.
func ProfileFor(program string, g sandbox.Grant, port uint16) (Profile, error) {
	w := &writer{names: map[string]string{}}
	mounts, err := resolved(g)
	if err != nil {
		return Profile{}, err
	}
	if port != 0 && (!g.Egress || !g.Exec) {
		return Profile{}, errors.New("a worker with no egress, or no commands, has no proxy")
	}
	reads, writes := "file-read* file-clone", "file-write* file-link"
	if w.text.WriteString(everyWorker); g.Exec {
		// A Unix socket is named by its path.
		reads, writes = reads+" file-map-executable process-exec", writes+" network-bind network-inbound network-outbound"
		w.text.WriteString(withPrograms)
	}
	if port != 0 {
		fmt.Fprintf(&w.text, "\n; Its own proxy.\n(allow network-inbound (local tcp \"localhost:%d\"))\n(allow network-outbound (remote tcp \"localhost:%[1]d\"))\n", port)
	}

	w.text.WriteString("\n; The grant.\n")
	for i, m := range mounts {
		switch m.Access {
		case sandbox.Hidden:
			w.rule("deny", reads+" "+writes, "subpath", m.Path)
		case sandbox.ReadOnly:
			w.rule("allow", reads, "subpath", m.Path)
			if over(mounts[:i], m.Path) == sandbox.ReadWrite || slices.ContainsFunc(mounts[:i], func(e sandbox.Mount) bool { return sandbox.Within(e.Path, m.Path) }) {
				w.rule("deny", writes, "subpath", m.Path)
			}
			if m.Purpose == sandbox.ForRecords {
				w.records(m.Path)
			}
		default:
			w.rule("allow", reads+" "+writes, "subpath", m.Path)
		}
	}
	w.text.WriteString("\n; A rule is for a path, so what leads to one cannot be renamed or removed.\n")
	for _, held := range pinned(mounts) {
		w.rule("deny", "file-write-unlink", "literal", held)
	}
	w.text.WriteString("\n; Its own program.\n")
	if program, err = real(program); err != nil {
		return Profile{}, err
	}
	w.rule("allow", "file-read* file-map-executable process-exec", "literal", program)
	w.text.WriteString(closing)

	p := Profile{w.text.String(), w.params}
	if size := len(strings.Join(p.Command(), " ")); size > maxArguments {
		return Profile{}, fmt.Errorf("its %d paths make a profile of %d KiB, and the most is %d\nHide or allow folders in the place of single files.", len(p.Params), size>>10, maxArguments>>10)
	}
	return p, nil
}

// over is the access that mounts give to a path.
func over(mounts []sandbox.Mount, at string) sandbox.Access {
	for _, m := range slices.Backward(mounts) {
		if sandbox.Within(at, m.Path) {
			return m.Access
		}
	}
	return sandbox.Hidden
}

// pinned lists the mounts' paths, and the folders above them, that the worker could otherwise move.
func pinned(mounts []sandbox.Mount) (paths []string) {
	seen := map[string]bool{}
	for _, m := range mounts {
		for at := m.Path; at != "/" && !seen[at]; at = path.Dir(at) {
			if seen[at] = true; over(mounts, at) == sandbox.ReadWrite {
				paths = append(paths, at)
			}
		}
	}
	slices.Sort(paths)
	return paths
}

type writer struct {
	text   strings.Builder
	params []string
	// names has each path's parameter.
	names map[string]string
}

func (w *writer) rule(action, operations, filter, at string) {
	fmt.Fprintf(&w.text, "(%s %s (%s %s))\n", action, operations, filter, w.param(at))
}

// records opens what git writes in a git folder. Your own git would write through a link there, so none can be made.
func (w *writer) records(dir string) {
	w.text.WriteString("(allow file-write* file-link")
	for _, name := range records {
		fmt.Fprintf(&w.text, "\n  (prefix (string-append %s \"/%s\"))", w.param(dir), name)
	}
	fmt.Fprintf(&w.text, ")\n(deny file-write-create (require-all (vnode-type SYMLINK) (subpath %s)))\n", w.param(dir))
}

func (w *writer) param(at string) string {
	if w.names[at] == "" {
		w.names[at] = fmt.Sprint("P", len(w.params))
		w.params = append(w.params, w.names[at]+"="+at)
	}
	return fmt.Sprintf("(param %q)", w.names[at])
}
