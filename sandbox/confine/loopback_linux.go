package confine

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// loopback gives a sandbox TCP on a localhost that it shares with the host. Each
// socket is tied to the loopback device, which takes a capability to undo, and
// is connected only to another of the sandbox's. Landlock's own rules know only
// ports, on any host, and are fixed at the start.
type loopback struct {
	terms
	// register is an epoll that is never waited on: the kernel lists a socket
	// in it for just as long as the sandbox keeps that socket open.
	register int
	// worker is untraceable, and has lent its memory.
	worker int
	memory *os.File
}

// socket stands in for the system call. There is no IPv6, where a bind to a
// link-local address would tie a socket to another device.
func (l *loopback) socket(family, kind, protocol int) (int, error) {
	var prepare func(fd int) error
	switch base := kind &^ (unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC); {
	case family != unix.AF_INET:
		return 0, unix.EAFNOSUPPORT
	case base == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP):
		prepare = func(fd int) error {
			return unix.EpollCtl(l.register, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLONESHOT})
		}
	case base == unix.SOCK_DGRAM && (protocol == 0 || protocol == unix.IPPROTO_UDP):
		prepare = mute
	default:
		return 0, unix.EPROTONOSUPPORT
	}
	fd, err := unix.Socket(family, kind|unix.SOCK_CLOEXEC, protocol)
	if err != nil {
		return 0, err
	}
	if err := cmp.Or(unix.BindToDevice(fd, "lo"), prepare(fd)); err != nil {
		unix.Close(fd)
		return 0, err
	}
	return fd, nil
}

// mute leaves a datagram socket unable to send or receive. The C library needs one
// to see that localhost means IPv4 here, and Java to list the machine's addresses.
func mute(fd int) error {
	// The kernel complains that it is not connected, and shuts it all the same.
	if err := unix.Shutdown(fd, unix.SHUT_WR); !errors.Is(err, unix.ENOTCONN) {
		return cmp.Or(err, error(unix.EPROTONOSUPPORT))
	}
	dropAll := unix.SockFprog{Len: 1, Filter: &unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K}}
	return cmp.Or(unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, &dropAll),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_LOCK_FILTER, 1))
}

// sockets returns the inodes of the sandbox's TCP sockets.
func (l *loopback) sockets() map[uint64]bool {
	text, _ := os.ReadFile(fmt.Sprint("/proc/self/fdinfo/", l.register)) // with none, nothing connects
	own := map[uint64]bool{}
	for line := range strings.Lines(string(text)) {
		if _, rest, ok := strings.Cut(line, " ino:"); ok {
			hex, _, _ := strings.Cut(rest, " ")
			if inode, err := strconv.ParseUint(hex, 16, 64); err == nil {
				own[inode] = true
			}
		}
	}
	return own
}

// listenerAt returns the inode of the socket that listens at an address, or 0.
// No two can, since the sandbox's sockets share no port.
func listenerAt(to *unix.SockaddrInet4) uint64 {
	const address, state, inode, listening = 1, 3, 9, "0A"
	table, err := os.Open("/proc/self/net/tcp")
	if err != nil {
		return 0
	}
	defer table.Close()
	exact, wildcard := fmt.Sprintf("%08X:%04X", binary.NativeEndian.Uint32(to.Addr[:]), to.Port), fmt.Sprintf("00000000:%04X", to.Port)
	// Listeners come first, and small reads spare the kernel a walk through all the rest.
	lines := bufio.NewScanner(table)
	lines.Buffer(make([]byte, 256), 1024)
	for lines.Scan(); lines.Scan(); {
		fields := strings.Fields(lines.Text())
		if len(fields) <= inode || fields[state] != listening {
			break
		}
		if fields[address] == exact || fields[address] == wildcard {
			found, _ := strconv.ParseUint(fields[inode], 10, 64)
			return found
		}
	}
	return 0
}
