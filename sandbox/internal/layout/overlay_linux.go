package layout

import (
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/mounts"
	"bulkhead/sandbox/internal/plan"
)

// maxSlots bounds the sandboxes that have an overlay under one Upper at a time.
const maxSlots = 32

// CanHoldUpper reports whether the file system of dir can keep an overlay's changes.
func CanHoldUpper(dir string) bool {
	var fs unix.Statfs_t
	return unix.Statfs(dir, &fs) == nil && !slices.Contains([]int64{unix.OVERLAYFS_SUPER_MAGIC, unix.NFS_SUPER_MAGIC,
		unix.FUSE_SUPER_MAGIC, unix.ECRYPTFS_SUPER_MAGIC, unix.V9FS_MAGIC}, int64(fs.Type)) //nolint:unconvert // Its type varies by architecture.
}

// overlay makes step an overlay kept under upper, and reports whether it could.
func (l *layout) overlay(step *plan.Step, upper string) bool {
	if !l.overlays || !l.canLieUnder(step.Source) || makeFolder(upper) != nil || !CanHoldUpper(upper) {
		return false
	}
	source, err := plan.Open(step.Source)
	if err != nil {
		return false
	}
	l.sources = append(l.sources, source.FD)
	if !source.IsDir {
		return false
	}
	slot, ok := l.lockSlot(upper)
	changes, work := filepath.Join(slot, "upper"), filepath.Join(slot, "work")
	if !ok || makeFolder(changes) != nil || makeFolder(work) != nil {
		return false
	}
	step.Kind, step.ID, step.IsDir, step.Upper, step.Work = plan.Overlay, source.ID, true, changes, work
	return true
}

// canLieUnder reports whether source can be an overlay's lower layer. The kernel
// refuses one with a mount inside. And a worker cannot tell which folder an
// overlay shows, so it must be one that no worker could swap for a link.
func (l *layout) canLieUnder(source string) bool {
	return !slices.ContainsFunc(l.grant.Mounts, func(m sandbox.Mount) bool {
		return m.Access == sandbox.ReadWrite && m.Upper == "" && m.Source == "" && m.Purpose != sandbox.ForPin &&
			sandbox.Within(filepath.Dir(source), m.Path)
	}) && !slices.ContainsFunc(l.hostMounts(), func(m mounts.Mount) bool { return m.Point != source && sandbox.Within(m.Point, source) })
}

func (l *layout) hostMounts() []mounts.Mount {
	if l.host == nil {
		l.host, _ = mounts.Read("/proc/self/mountinfo") // without it, the mount itself fails
	}
	return l.host
}

// lockSlot takes the first folder under upper that no live sandbox has, since an
// overlay's changes serve one mount at a time.
func (l *layout) lockSlot(upper string) (string, bool) {
	for n := range maxSlots {
		slot := filepath.Join(upper, strconv.Itoa(n))
		if makeFolder(slot) != nil {
			break
		}
		fd, err := unix.Open(slot, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			break
		}
		if unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == nil {
			l.locks = append(l.locks, fd)
			return slot, true
		}
		unix.Close(fd)
	}
	return "", false
}

// makeFolder is os.MkdirAll that follows no link.
func makeFolder(path string) error {
	found, err := plan.MakeIn("/", path, true)
	if err == nil {
		unix.Close(found.FD)
	}
	return err
}
