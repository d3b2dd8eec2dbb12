package warden

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// notifier is told by the kernel what changes in the folders that were added to it.
type notifier struct {
	file *os.File
	fd   int

	mu      sync.Mutex
	folders map[int32]*folder
	buffer  [8 << 10]byte
}

// newNotifier returns nil where there can be none.
func newNotifier(root string) *notifier {
	var fs unix.Statfs_t
	if unix.Statfs(root, &fs) != nil {
		return nil
	}
	switch uint32(fs.Type) { // these change from elsewhere, unannounced
	case unix.NFS_SUPER_MAGIC, unix.V9FS_MAGIC, unix.FUSE_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC:
		return nil
	}
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return nil
	}
	return &notifier{file: os.NewFile(uintptr(fd), "inotify"), fd: fd, folders: map[int32]*folder{}}
}

// add watches a folder. A folder that has moved is added again, and keeps its watch.
func (n *notifier) add(path string, f *folder) error {
	const mask = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE |
		unix.IN_ONLYDIR | unix.IN_DONT_FOLLOW | unix.IN_EXCL_UNLINK
	watch, err := unix.InotifyAddWatch(n.fd, path, mask)
	if errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOMEM) {
		return errNoWatches
	} else if err == nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.folders[int32(watch)] = f
	}
	return err
}

// drain passes on every event so far. It returns false if some were lost.
func (n *notifier) drain(heard func(in *folder, name []byte, what event)) (whole bool) {
	for whole = true; ; {
		size, err := unix.Read(n.fd, n.buffer[:])
		if err == unix.EINTR {
			continue
		} else if size <= 0 {
			return whole && err == unix.EAGAIN
		}
		// An event is a watch, a mask, a cookie and a length, of 4 bytes each, and a padded name.
		for rest := n.buffer[:size]; len(rest) > 0; {
			watch, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			name := bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00")
			switch rest = rest[end:]; {
			case mask&unix.IN_Q_OVERFLOW != 0:
				whole = false
			case mask&unix.IN_IGNORED != 0:
				delete(n.folders, watch)
			case n.folders[watch] != nil:
				heard(n.folders[watch], name, event{
					isDir: mask&unix.IN_ISDIR != 0, came: mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0, went: mask&unix.IN_MOVED_FROM != 0,
				})
			}
		}
	}
}

// listen calls ready whenever events may be waiting, until the notifier is closed. ready must drain them.
func (n *notifier) listen(ready func()) {
	conn, err := n.file.SyscallConn()
	for err == nil {
		// ready is called outside Read, since it may wait for a look that closes the notifier.
		err = conn.Read(func(fd uintptr) bool {
			waiting, _ := unix.IoctlGetInt(int(fd), unix.TIOCINQ)
			return waiting > 0
		})
		if err == nil {
			ready()
		}
	}
}

func (n *notifier) close() { _ = n.file.Close() }
