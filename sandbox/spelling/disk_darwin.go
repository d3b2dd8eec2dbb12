package spelling

import (
	"os"
	"path/filepath"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// OnDisk returns the kernel's own name for an absolute path that has no link in it.
// That is the name by which a sandbox's rules go. What cannot be opened keeps its spelling.
func OnDisk(path string) string {
	parent, name := filepath.Dir(path), filepath.Base(path)
	if parent == path {
		return path
	}
	// Opening a device or a pipe may do something.
	if info, err := os.Lstat(path); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
		// A file with several links may be given by any of them.
		if known := kernelName(path); known != "" && info.IsDir() {
			return known
		} else if Alike(filepath.Base(known), name) {
			name = filepath.Base(known)
		}
	}
	return filepath.Join(OnDisk(parent), name)
}

func kernelName(path string) string {
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return ""
	}
	defer unix.Close(fd)
	// Pinning puts it on the heap, where it keeps its address while that is only a number.
	var pinned runtime.Pinner
	defer pinned.Unpin()
	name := new([unix.PathMax]byte)
	pinned.Pin(name)
	if _, err := unix.FcntlInt(uintptr(fd), unix.F_GETPATH, int(uintptr(unsafe.Pointer(name)))); err != nil {
		return ""
	}
	return unix.ByteSliceToString(name[:])
}
