package files

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// stageUnnamed fills a file that has no name until it is whole, so that a
// killed worker leaves no part of one. It returns errors.ErrUnsupported where
// the file system or the kernel will not do that.
func stageUnnamed(folder *os.File, temp string, mode fs.FileMode, fill func(*os.File) error) error {
	dir := int(folder.Fd())
	fd, err := unix.Openat(dir, ".", unix.O_TMPFILE|unix.O_WRONLY|unix.O_CLOEXEC, uint32(mode))
	if err != nil {
		return errors.ErrUnsupported
	}
	file := os.NewFile(uintptr(fd), temp)
	defer file.Close()
	if err := fill(file); err != nil {
		return err
	}
	// Before Linux 6.10 the first way takes a capability. The second takes /proc.
	if unix.Linkat(fd, "", dir, temp, unix.AT_EMPTY_PATH) != nil &&
		unix.Linkat(unix.AT_FDCWD, "/proc/self/fd/"+strconv.Itoa(fd), dir, temp, unix.AT_SYMLINK_FOLLOW) != nil {
		return errors.ErrUnsupported
	}
	return nil
}

// copyAttributes carries over access lists, labels and other extended attributes, as far as it may.
func copyAttributes(to, from *os.File) {
	const (
		maxAttribute = 64 << 10
		accessList   = "system.posix_acl_access"
	)
	source, target := int(from.Fd()), int(to.Fd())
	_ = unix.Fremovexattr(target, accessList) // One that came from the folder's default would widen access.
	if n, err := unix.Flistxattr(source, nil); err != nil || n == 0 {
		return
	}
	buffer := make([]byte, maxAttribute)
	n, err := unix.Flistxattr(source, buffer)
	if err != nil {
		return
	}
	for name := range strings.SplitSeq(string(buffer[:n]), "\x00") {
		// The kernel drops a file's capabilities when it is written, and so do we.
		if n, err := unix.Fgetxattr(source, name, buffer); err == nil && name != "security.capability" {
			_ = unix.Fsetxattr(target, name, buffer[:n], 0)
		}
	}
}
