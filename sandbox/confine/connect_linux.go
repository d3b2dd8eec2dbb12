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
// copy is both checked and used. A caller that is untraceable cannot be served.
func (l *loopback) connect(c caller) error {
	fd := int32(c.args[0])
	var st unix.Stat_t
	own := l.sockets()
	if unix.Stat(c.proc("fd", fd), &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFSOCK || !own[st.Ino] {
		return errNotTCP
	}
	to, err := c.address()
	switch {
	case err != nil:
		return err
	case to.Addr == [4]byte{}:
		to.Addr = [4]byte{127, 0, 0, 1}
	case to.Addr[0] != 127:
		return unix.ENETUNREACH
	}
	if !own[listenerAt(to)] {
		return unix.ECONNREFUSED
	}
	socket, err := c.borrow(fd)
	if err != nil {
		return l.replace(c, fd, to)
	}
	defer unix.Close(socket)
	// The caller may have put another file in its place.
	if unix.Fstat(socket, &st) != nil || st.Mode&unix.S_IFMT != unix.S_IFSOCK || !own[st.Ino] {
		return unix.EBADF
	}
	return unix.Connect(socket, to)
}

func (c caller) address() (*unix.SockaddrInet4, error) {
	if uint32(c.args[2]) < unix.SizeofSockaddrInet4 {
		return nil, unix.EINVAL
	}
	memory, err := os.Open(c.proc("mem"))
	if err != nil {
		return nil, unix.EACCES
	}
	defer memory.Close()
	// While the call waits, its thread's number is nobody else's.
	if _, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &c.id); err != nil {
		return nil, err
	}
	var raw [8]byte
	if _, err := memory.ReadAt(raw[:], int64(c.args[1])); err != nil {
		return nil, unix.EFAULT
	}
	if binary.NativeEndian.Uint16(raw[:]) != unix.AF_INET {
		return nil, unix.EAFNOSUPPORT
	}
	return &unix.SockaddrInet4{Port: int(binary.BigEndian.Uint16(raw[2:])), Addr: [4]byte(raw[4:])}, nil
}

// borrow returns a copy of one of the caller's descriptors.
func (c caller) borrow(fd int32) (int, error) {
	pid, err := field(c.proc("status"), "Tgid", 10)
	if err != nil {
		return 0, err
	}
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, int(fd), 0)
}

// replace puts a connected socket in the place of the caller's, whose options
// are lost. It is for containers, which refuse to lend descriptors.
func (l *loopback) replace(c caller, fd int32, to *unix.SockaddrInet4) error {
	flags, err := field(c.proc("fdinfo", fd), "flags", 8)
	if err != nil {
		return err
	}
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
