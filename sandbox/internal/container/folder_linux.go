package container

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/filelock"
	"bulkhead/sandbox/internal/mounts"
	"bulkhead/sandbox/internal/plan"
)

// namePrefix begins the name of each container, and of its folder.
const namePrefix = "bulkhead-"

// makeFolder makes a container's folder under parent, locked until it is closed.
func makeFolder(parent string) (*os.File, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	// A sweep must not come between the making and the locking.
	guard, err := filelock.Folder(parent, filelock.Shared)
	if err != nil {
		return nil, err
	}
	defer guard.Close()
	path := filepath.Join(parent, namePrefix+strings.ToLower(rand.Text()))
	if err := os.Mkdir(path, 0o700); err != nil {
		return nil, err
	}
	return filelock.Folder(path, filelock.Exclusive)
}

// removeFolder leaves a folder that has a mount inside, which could be the workspace. It closes dir.
func removeFolder(dir *os.File) {
	defer dir.Close()
	table, err := mounts.Read("/proc/self/mountinfo")
	if err == nil && !slices.ContainsFunc(table, func(m mounts.Mount) bool { return sandbox.Within(m.Point, dir.Name()) }) {
		_ = os.RemoveAll(dir.Name()) // the next sweep tries again
	}
}

// Abandoned reports whether a container with this name and FolderLabel has lost its launcher.
func Abandoned(name, folder string) bool {
	if !strings.HasPrefix(name, namePrefix) || filepath.Base(folder) != name {
		return false
	}
	dir, err := filelock.Folder(folder, filelock.Shared|filelock.NoWait)
	if err == nil {
		dir.Close()
	}
	return err == nil || errors.Is(err, fs.ErrNotExist)
}

// sweep removes the folders under parent whose launchers are gone.
func sweep(parent string) {
	guard, err := filelock.Folder(parent, filelock.Exclusive|filelock.NoWait)
	if err != nil {
		return
	}
	defer guard.Close()
	names, _ := guard.Readdirnames(0) // the next sweep tries again
	for _, name := range names {
		if dir, err := filelock.Folder(filepath.Join(parent, name), filelock.Shared|filelock.NoWait); err == nil {
			removeFolder(dir)
		}
	}
}

// withSubmounts adds a step for each of the host's mounts inside a read-only source. Most engines leave those writable.
func withSubmounts(steps []plan.Step) (all []plan.Step, err error) {
	table, err := mounts.Read("/proc/self/mountinfo")
	if err != nil {
		return nil, err
	}
	slices.SortFunc(table, func(a, b mounts.Mount) int { return strings.Compare(a.Point, b.Point) })
	for _, step := range steps {
		all = append(all, step)
		for _, m := range table {
			if step.Kind != plan.Bind || step.Writable || m.Point == step.Source || !sandbox.Within(m.Point, step.Source) {
				continue
			}
			// The table also lists mounts that are covered, or closed to this user.
			if inner, err := plan.Open(m.Point); err == nil {
				unix.Close(inner.FD)
				all = append(all, plan.Step{Kind: plan.Bind, Source: m.Point, Path: step.Path + strings.TrimPrefix(m.Point, step.Source), ID: inner.ID, IsDir: inner.IsDir})
			}
		}
	}
	return all, nil
}

// furnish makes all that box needs on the host, so that an engine never makes a file as root
// in the user's folders. It returns the mounts as the worker is to find them.
func furnish(box Box, steps []plan.Step) (expected []plan.Step, err error) {
	for _, dir := range []string{"/proc", "/dev", "/tmp"} {
		if dir != "/tmp" || box.PrivateTmp {
			err = cmp.Or(err, os.MkdirAll(box.Root()+dir, 0o755))
		}
	}
	if box.Image.ID != "" {
		err = cmp.Or(err, os.WriteFile(box.hosts(), fmt.Appendf(nil, "127.0.0.1 localhost %s\n::1 localhost\n", box.Hostname), 0o644))
	}
	for i, b := range box.Binds {
		point := box.Root() + b.Path
		for _, outer := range box.Binds[:i] {
			if sandbox.Within(b.Path, outer.Path) {
				point = outer.Source + strings.TrimPrefix(b.Path, outer.Path)
			}
		}
		_, failed := made(point, b.IsDir)
		err = cmp.Or(err, failed)
		if b.Mask {
			id, failed := makeMask(b)
			expected, err = append(expected, plan.Step{Kind: plan.Bind, Path: b.Path, ID: id}), cmp.Or(err, failed)
		}
		for _, step := range steps {
			if step.Kind == plan.Bind && step.Path == b.Path && step.Source == b.Source && step.Writable == b.Writable {
				expected = append(expected, step)
			}
		}
	}
	for _, link := range box.Links {
		_, failed := made(box.Root()+filepath.Dir(link.Path), true)
		if err = cmp.Or(err, failed); err == nil {
			err = os.Symlink(link.Target, box.Root()+link.Path)
		}
	}
	return expected, err
}

// makeMask stands a socket in for a file. Like a device, it cannot be opened, and git and grep pass over it.
func makeMask(b Bind) (plan.FileID, error) {
	if !b.IsDir {
		if err := unix.Mknod(b.Source, unix.S_IFSOCK, 0); err != nil {
			return plan.FileID{}, fmt.Errorf("cannot make a mask for %q: %w", b.Path, err)
		}
	}
	return made(b.Source, b.IsDir)
}

// made makes path if it is missing, and follows no link.
func made(path string, isDir bool) (plan.FileID, error) {
	found, err := plan.MakeIn("/", path, isDir)
	if err == nil {
		unix.Close(found.FD)
	}
	return found.ID, err
}
