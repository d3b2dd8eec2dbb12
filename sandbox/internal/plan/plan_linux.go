package plan

import (
	"fmt"
	"strings"

	"golang.org/x/sys/unix"
)

// newestABI is the last Landlock version whose rights the workers know.
const newestABI = 11

// LandlockABI returns the Landlock version that can be used here, or 0.
func LandlockABI() int {
	abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return 0
	}
	// Until erratum 2 was fixed, scoped signals did not reach a program's own threads.
	fixed, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_ERRATA)
	if errno != 0 || fixed&0b10 == 0 {
		return min(int(abi), 5)
	}
	return min(int(abi), newestABI)
}

// Source is an open path. The caller closes FD.
type Source struct {
	FD    int
	ID    FileID
	IsDir bool
}

// Open opens an absolute path as O_PATH, and fails if any part of it is a link.
// It goes a step at a time, because older kernels have no openat2.
func Open(path string) (Source, error) {
	const flags = unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC
	fd, err := unix.Open("/", flags, 0)
	for name := range strings.SplitSeq(path, "/") {
		if err == nil && name != "" {
			parent := fd
			fd, err = unix.Openat(parent, name, flags, 0)
			unix.Close(parent)
		}
	}
	if err != nil {
		return Source{}, fmt.Errorf("cannot open %q without following a link: %w", path, err)
	}
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil || st.Mode&unix.S_IFMT == unix.S_IFLNK {
		unix.Close(fd)
		return Source{}, fmt.Errorf("cannot grant %q: it has become a link", path)
	}
	return Source{fd, FileID{st.Dev, st.Ino}, st.Mode&unix.S_IFMT == unix.S_IFDIR}, nil
}
