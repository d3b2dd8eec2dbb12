package seatbelt

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/sandbox/spelling"
)

// resolved returns a grant's mounts by the paths that the kernel compares, or says why it cannot be carried out.
func resolved(g sandbox.Grant) (mounts []sandbox.Mount, err error) {
	if g.PrivateTmp {
		return nil, errors.New("macOS cannot give a worker a /tmp of its own")
	}
	for _, m := range g.Mounts {
		if m.Source != "" && m.Source != m.Path || m.Upper != "" {
			return nil, fmt.Errorf("macOS cannot show another folder at %q", m.Path)
		} else if !slices.Contains([]sandbox.Access{sandbox.ReadOnly, sandbox.ReadWrite, sandbox.Hidden}, m.Access) {
			return nil, fmt.Errorf("%q is no kind of access", m.Access)
		} else if m.Path, err = real(m.Path); err != nil {
			return nil, err
		}
		mounts = append(mounts, m)
	}
	// What protects a path comes last in any other spelling that the grant has for a folder above it.
	for _, m := range slices.Clone(mounts) {
		if m.Access == sandbox.Hidden || m.Access == sandbox.ReadOnly && slices.Contains([]sandbox.Purpose{sandbox.ForGit, sandbox.ForRecords, sandbox.ForOwn}, m.Purpose) {
			mounts = append(mounts, respelled(m, mounts)...)
		}
	}
	return mounts, nil
}

// respelled has m under each writable or readable folder that a volume which ignores case would take for one of its own.
func respelled(m sandbox.Mount, mounts []sandbox.Mount) (more []sandbox.Mount) {
	names := strings.Split(m.Path, "/")
	for _, outer := range mounts {
		// A read-only copy must not give what was not readable before.
		if outer.Access == sandbox.Hidden || outer.Access == m.Access || sandbox.Within(m.Path, outer.Path) {
			continue
		}
		if above := strings.Split(outer.Path, "/"); len(above) <= len(names) && slices.EqualFunc(above, names[:len(above)], spelling.Alike) {
			again := m
			again.Path = strings.Join(append(above, names[len(above):]...), "/")
			if now := over(mounts, again.Path); now != sandbox.Hidden && now != m.Access {
				more = append(more, again)
			}
		}
	}
	return more
}

// real follows the three links at the top of every Mac's disk. A rule for a path through a link matches nothing.
func real(at string) (string, error) {
	if sandbox.Within(at, "/tmp", "/var", "/etc") {
		at = "/private" + at
	}
	switch {
	case !path.IsAbs(at) || path.Clean(at) != at || strings.ContainsRune(at, 0):
		return "", fmt.Errorf("%.200q is not a clean, absolute path", at)
	case len(at) > maxPath:
		return "", fmt.Errorf("%.200q is longer than %d bytes", at, maxPath)
	case at == "/" || at == "/dev":
		return "", fmt.Errorf("%s holds your terminals, and cannot be granted", at)
	}
	return at, nil
}
