package plan

import (
	"errors"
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

// Kernel tells this kernel's build from any other.
func Kernel() string {
	var name unix.Utsname
	_ = unix.Uname(&name) // it cannot fail
	return unix.ByteSliceToString(name.Release[:]) + " " + unix.ByteSliceToString(name.Version[:])
}

const pathFlags = unix.O_PATH | unix.O_NOFOLLOW | unix.O_CLOEXEC

// Source is an open path. The caller closes FD.
type Source struct {
	FD    int
	ID    FileID
	IsDir bool
}

// Open opens an absolute path as O_PATH, and fails if any part of it is a link.
func Open(path string) (Source, error) {
	if strings.HasPrefix(path, "/") {
		if fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: pathFlags, Resolve: unix.RESOLVE_NO_SYMLINKS}); err == nil {
			return describe(fd, path)
		}
	}
	// An older kernel has no openat2, and an error is then the same on every kernel.
	return OpenIn("/", path)
}

// OpenIn is Open for a path under root, which itself is trusted. It goes a step at a time.
func OpenIn(root, path string) (Source, error) { return walk(root, path, nil) }

// MakeIn is OpenIn that makes what is missing: folders, and at the end a folder or an empty file.
func MakeIn(root, path string, isDir bool) (Source, error) {
	return walk(root, path, func(parent int, name string, last bool) error {
		if last && !isDir {
			return unix.Mknodat(parent, name, unix.S_IFREG|0o644, 0)
		}
		return unix.Mkdirat(parent, name, 0o755)
	})
}

func walk(root, path string, create func(parent int, name string, last bool) error) (Source, error) {
	fd, err := unix.Open(root, pathFlags, 0)
	names := strings.Split(path, "/")
	for i, name := range names {
		if err != nil || name == "" {
			continue
		}
		parent := fd
		fd, err = unix.Openat(parent, name, pathFlags, 0)
		if create != nil && errors.Is(err, unix.ENOENT) {
			if err = create(parent, name, i == len(names)-1); err == nil || errors.Is(err, unix.EEXIST) {
				fd, err = unix.Openat(parent, name, pathFlags, 0)
			}
		}
		unix.Close(parent)
	}
	if err != nil {
		return Source{}, fmt.Errorf("cannot open %q without following a link: %w", path, err)
	}
	return describe(fd, path)
}

func describe(fd int, path string) (Source, error) {
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil || st.Mode&unix.S_IFMT == unix.S_IFLNK {
		unix.Close(fd)
		return Source{}, fmt.Errorf("cannot grant %q: it has become a link", path)
	}
	return Source{fd, FileID{st.Dev, st.Ino}, st.Mode&unix.S_IFMT == unix.S_IFDIR}, nil
}
