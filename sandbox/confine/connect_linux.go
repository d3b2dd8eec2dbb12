package confine

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
)

// errNotTCP is for a connect that Landlock can judge, from the version that knows Unix sockets.
var errNotTCP = errors.New("not one of the sandbox's TCP sockets")

// caller is the thread that waits in a system call.
type caller struct {
	listener int
	notification
	// pid is its process, which is the untraceable worker or a command.
	pid      int
	isWorker bool
}

func (c caller) proc(name string) string { return fmt.Sprintf("/proc/%d/%s", c.thread, name) }

func (c caller) fd() int { return int(int32(c.args[0])) }

// connect stands in for the system call. The address is copied once, and the
// copy is both checked and used. A command that is untraceable cannot be served.
func (l *loopback) connect(c caller) (err error) {
	if c.pid, err = field(c.proc("status"), "Tgid", 10); err != nil {
		return err
	}
	c.isWorker = c.pid == l.worker && l.memory != nil
	address, err := l.address(c)
	if err != nil && l.ABI >= unixSocketABI {
		return errNotTCP
	}
	if err != nil {
		return err
	}
	switch family, rest := binary.NativeEndian.Uint16(address), address[2:]; {
	case family == unix.AF_INET && len(address) >= unix.SizeofSockaddrInet4:
		return l.connectTCP(c, &unix.SockaddrInet4{Port: int(binary.BigEndian.Uint16(rest)), Addr: [4]byte(rest[2:])})
	case l.ABI >= unixSocketABI:
		return errNotTCP
	case family == unix.AF_UNIX:
		path, _, _ := bytes.Cut(rest, []byte{0})
		return l.connectUnix(c, string(path))
	}
	return unix.EAFNOSUPPORT
}

func (l *loopback) address(c caller) ([]byte, error) {
	size := uint32(c.args[2])
	if size < 2 || size > 128 {
		return nil, unix.EINVAL
	}
	memory := l.memory
	if !c.isWorker {
		var err error
		if memory, err = os.Open(c.proc("mem")); err != nil {
			return nil, unix.EACCES
		}
		defer memory.Close()
	}
	// While the call waits, its thread's number is nobody else's.
	if _, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ID_VALID, &c.id); err != nil {
		return nil, err
	}
	address := make([]byte, size)
	if _, err := memory.ReadAt(address, int64(c.args[1])); err != nil {
		return nil, unix.EFAULT
	}
	return address, nil
}

func (l *loopback) connectTCP(c caller, to *unix.SockaddrInet4) error {
	own := l.sockets()
	var st unix.Stat_t
	switch {
	case to.Addr == [4]byte{}:
		to.Addr = [4]byte{127, 0, 0, 1}
	case to.Addr[0] != 127:
		return unix.ENETUNREACH
	}
	switch {
	case !c.isWorker && unix.Stat(c.proc(fmt.Sprint("fd/", c.fd())), &st) == nil && !own[st.Ino]:
		return nil // a mute datagram socket, which only wants to know that there is a route
	case !own[listenerAt(to)]:
		return unix.ECONNREFUSED
	}
	return l.join(c, unix.AF_INET, to)
}

// connectUnix reaches the sockets in the folders that the sandbox can write, and no abstract one.
func (l *loopback) connectUnix(c caller, path string) error {
	if path == "" {
		return unix.ECONNREFUSED
	}
	if !filepath.IsAbs(path) {
		path = c.proc("cwd/" + path)
	}
	file, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(file)
	opened := fmt.Sprint("/proc/self/fd/", file)
	if real, err := os.Readlink(opened); err != nil || !sandbox.Within(real, l.Writable...) {
		return unix.EACCES
	}
	return l.join(c, unix.AF_UNIX, &unix.SockaddrUnix{Name: opened})
}

// join connects the caller's socket. Whichever it has put there by now, the address is one that it may reach.
func (l *loopback) join(c caller, family int, to unix.Sockaddr) error {
	if c.isWorker {
		return l.replace(c, family, unix.O_NONBLOCK|unix.O_CLOEXEC, to) // as all of Go's sockets are
	}
	if socket, err := borrow(c.pid, c.fd()); err == nil {
		defer unix.Close(socket)
		return unix.Connect(socket, to)
	}
	flags, err := field(c.proc(fmt.Sprint("fdinfo/", c.fd())), "flags", 8)
	if err != nil {
		return unix.EBADF
	}
	return l.replace(c, family, flags, to)
}

// borrow returns a copy of one of a process's descriptors.
func borrow(pid, fd int) (int, error) {
	process, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(process)
	return unix.PidfdGetfd(process, fd, 0)
}

// replace puts a connected socket in the place of the caller's, whose options
// are lost. It is for a descriptor that cannot be borrowed, as in a container.
func (l *loopback) replace(c caller, family, flags int, to unix.Sockaddr) (err error) {
	var socket int
	if family == unix.AF_UNIX {
		socket, err = unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	} else if socket, err = l.socket(family, unix.SOCK_STREAM, 0); err == nil {
		_ = unix.SetsockoptInt(socket, unix.IPPROTO_TCP, unix.TCP_NODELAY, 1) // the one that most programs set
	}
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	if err := cmp.Or(unix.Connect(socket, to), unix.SetNonblock(socket, flags&unix.O_NONBLOCK != 0)); err != nil {
		return err
	}
	_, err = ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &addition{id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SETFD,
		source: uint32(socket), target: uint32(c.fd()), newFlags: uint32(flags & unix.O_CLOEXEC)})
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
