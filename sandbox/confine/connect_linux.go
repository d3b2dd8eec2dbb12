package confine

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// errNotTCP is for a connect that the reaper has no part in.
var errNotTCP = errors.New("not one of the sandbox's TCP sockets")

// caller is the thread that waits in a system call.
type caller struct {
	listener int
	notification
}

func (c caller) proc(name string, fd ...int32) string {
	path := fmt.Sprintf("/proc/%d/%s", c.thread, name)
	for _, n := range fd {
		path += fmt.Sprint("/", n)
	}
	return path
}

// connect stands in for the system call. The address is copied once, and the
// copy is both checked and used. A command that is untraceable cannot be served.
func (l *loopback) connect(c caller) error {
	fd, own := int32(c.args[0]), l.sockets()
	pid, err := field(c.proc("status"), "Tgid", 10)
	if err != nil {
		return err
	}
	if pid == l.worker && l.memory != nil {
		to, err := c.destination(l.memory, own)
		if err != nil {
			return err
		}
		return l.replace(c, fd, unix.O_NONBLOCK|unix.O_CLOEXEC, to) // as all of Go's sockets are
	}
	var st unix.Stat_t
	isOwn := func(err error) bool { return err == nil && st.Mode&unix.S_IFMT == unix.S_IFSOCK && own[st.Ino] }
	if !isOwn(unix.Stat(c.proc("fd", fd), &st)) {
		return errNotTCP
	}
	memory, err := os.Open(c.proc("mem"))
	if err != nil {
		return unix.EACCES
	}
	defer memory.Close()
	to, err := c.destination(memory, own)
	if err != nil {
		return err
	}
	socket, err := borrow(pid, fd)
	if err != nil {
		flags, err := field(c.proc("fdinfo", fd), "flags", 8)
		if err != nil {
			return err
		}
		return l.replace(c, fd, flags, to)
	}
	defer unix.Close(socket)
	// The caller may have put another file in its place.
	if !isOwn(unix.Fstat(socket, &st)) {
		return unix.EBADF
	}
	return unix.Connect(socket, to)
}

// destination returns the address that the caller named, if one of own listens there.
func (c caller) destination(memory *os.File, own map[uint64]bool) (*unix.SockaddrInet4, error) {
	// While the call waits, its thread's number is nobody else's.
	if _, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &c.id); err != nil {
		return nil, err
	}
	var raw [8]byte
	if _, err := memory.ReadAt(raw[:], int64(c.args[1])); err != nil {
		return nil, unix.EFAULT
	}
	to := &unix.SockaddrInet4{Port: int(binary.BigEndian.Uint16(raw[2:])), Addr: [4]byte(raw[4:])}
	switch {
	case binary.NativeEndian.Uint16(raw[:]) != unix.AF_INET:
		return nil, errNotTCP
	case uint32(c.args[2]) < unix.SizeofSockaddrInet4:
		return nil, unix.EINVAL
	case to.Addr == [4]byte{}:
		to.Addr = [4]byte{127, 0, 0, 1}
	case to.Addr[0] != 127:
		return nil, unix.ENETUNREACH
	}
	if !own[listenerAt(to)] {
		return nil, unix.ECONNREFUSED
	}
	return to, nil
}

// borrow returns a copy of one of a process's descriptors.
func borrow(pid int, fd int32) (int, error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, int(fd), 0)
}

// replace puts a connected socket in the place of the caller's, whose options
// are lost. It is for a descriptor that cannot be borrowed, as in a container.
func (l *loopback) replace(c caller, fd int32, flags int, to *unix.SockaddrInet4) error {
	socket, err := l.socket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	if err := cmp.Or(unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1),
		unix.Connect(socket, to), unix.SetNonblock(socket, flags&unix.O_NONBLOCK != 0)); err != nil {
		return err
	}
	_, err = ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &addition{id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD,
		source: uint32(socket), target: uint32(fd), newFlags: uint32(flags & unix.O_CLOEXEC)})
	return err
}

// field reads a number from a file in /proc. The kernel escapes a process's name there.
func field(path, name string, base int) (int, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, err
	}
	_, rest, _ := strings.Cut(string(text), "\n"+name+":\t")
	value, _, _ := strings.Cut(rest, "\n")
	n, err := strconv.ParseInt(value, base, 32)
	return int(n), err
}
