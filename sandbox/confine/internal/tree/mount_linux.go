package tree

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/plan"
)

func byFD(s plan.Source) string { return "/proc/self/fd/" + strconv.Itoa(s.FD) }

func (b *builder) open(paths ...string) {
	for _, path := range paths {
		if _, done := b.opened[path]; b.err != nil || done || path == "" {
			continue
		}
		var source plan.Source
		if source, b.err = plan.Open(path); b.err == nil {
			b.opened[path] = source
		}
	}
}

func (b *builder) close() {
	for _, source := range b.opened {
		unix.Close(source.FD)
	}
}

// at acts on a path of the new tree, which it makes if it is missing.
func (b *builder) at(path string, isDir bool, act func(point plan.Source) error) {
	if b.err != nil {
		return
	}
	point, err := plan.MakeIn(stage, path, isDir)
	if err == nil {
		err = act(point)
		unix.Close(point.FD)
	}
	if err != nil {
		b.err = fmt.Errorf("cannot mount %q: %w", path, err)
	}
}

func (b *builder) mount(kind, path string, flags uintptr, options string) {
	b.at(path, true, func(point plan.Source) error {
		return unix.Mount(kind, byFD(point), kind, flags|unix.MS_NOSUID, options)
	})
}

func (b *builder) emptyFolder(path string) {
	b.mount("tmpfs", path, unix.MS_NODEV, "mode=0755")
	b.unsealed = append(b.unsealed, path)
}

func (b *builder) overlay(path, lower, upper, work string) {
	b.mount("overlay", path, unix.MS_NODEV, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s,userxattr", lower, upper, work))
}

func (b *builder) link(path, target string) {
	b.at(filepath.Dir(path), true, func(dir plan.Source) error { return unix.Symlinkat(target, dir.FD, filepath.Base(path)) })
}

// bind shows a host's path with all the mounts inside it, and adds flags to each.
func (b *builder) bind(source, path string, flags uintptr) {
	opened := b.opened[source]
	b.at(path, opened.IsDir, func(point plan.Source) error {
		return unix.Mount(byFD(opened), byFD(point), "", unix.MS_BIND|unix.MS_REC, "")
	})
	b.restrict(path, flags)
	for _, m := range b.host {
		if b.err == nil && m.Point != source && sandbox.Within(m.Point, source) {
			b.restrict(path+strings.TrimPrefix(m.Point, source), flags)
			// The table also lists mounts that are covered, or closed to this user.
			if errors.Is(b.err, unix.ENOENT) || errors.Is(b.err, unix.EINVAL) || errors.Is(b.err, unix.EACCES) {
				b.err = nil
			}
		}
	}
}

// restrict adds flags to the mount at path. It repeats those that the host set, which are locked.
func (b *builder) restrict(path string, flags uintptr) {
	if b.err != nil {
		return
	}
	point, err := plan.OpenIn(stage, path)
	if err == nil {
		defer unix.Close(point.FD)
		var fs unix.Statfs_t
		if err = unix.Fstatfs(point.FD, &fs); err == nil {
			flags |= uintptr(fs.Flags) & (unix.MS_RDONLY | unix.MS_NODEV | unix.MS_NOEXEC)
			err = unix.Mount("", byFD(point), "", flags|unix.MS_REMOUNT|unix.MS_BIND|unix.MS_NOSUID, "")
		}
	}
	if err != nil {
		b.err = fmt.Errorf("cannot restrict %q: %w", path, err)
	}
}
