package survey

import (
	"os"
	"path/filepath"
	"slices"

	"bulkhead/sandbox"
)

// hostCache returns the host's cache at path, if the project's may start from
// it. A setting can name any folder, so it must hold one of marks.
func (s *finder) hostCache(path string, marks ...string) string {
	if !s.query.WarmCaches || !hasAny(path, marks...) {
		return ""
	}
	real := s.reach(path)
	inside := func(other string) bool { return sandbox.Within(other, real) }
	if real == "" || s.tooWide(real) || slices.ContainsFunc(slices.Concat(s.writable, s.facts.Own), inside) {
		return ""
	}
	return real
}

// kept returns a folder of the project's that outlives the session. No worker
// gets its parent, so none can swap it for a link.
func (s *finder) kept(name string) string {
	dir := filepath.Join(s.project, "caches", name)
	_ = os.MkdirAll(dir, 0o700) // the backend names a folder that it cannot open
	return dir
}

// layer gives the project a private layer over a host's cache. It keeps the
// host's path, which build caches have in their keys.
func (s *finder) layer(name, host string, env ...string) {
	s.layerAt(host, name, host)
	s.build.Layered.Env = append(s.build.Layered.Env, env...)
}

func (s *finder) layerAt(path, name, host string) {
	s.build.Layered.Mounts = append(s.build.Layered.Mounts, sandbox.Mount{
		Path: path, Source: host, Upper: s.kept(name), Access: sandbox.ReadWrite, Purpose: sandbox.ForPrivate})
}

// standIn puts a folder of the project's where the host has one that holds tokens.
func (s *finder) standIn(path, name string) string {
	dir := s.kept(name)
	s.build.Layered.Mounts = append(s.build.Layered.Mounts, sandbox.Mount{
		Path: path, Source: dir, Access: sandbox.ReadWrite, Purpose: sandbox.ForPrivate})
	return dir
}

// readThrough shows a host's cache where there are no overlays.
func (s *finder) readThrough(host string, env ...string) {
	plain := &s.build.Plain
	plain.Mounts = append(plain.Mounts, sandbox.Mount{Path: host, Access: sandbox.ReadOnly, Purpose: sandbox.ForToolchain})
	plain.Env = append(plain.Env, env...)
}
