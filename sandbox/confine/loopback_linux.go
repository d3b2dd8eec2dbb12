package confine

import (
	"cmp"
	"errors"
	"fmt"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// A sandbox's mark is the time to live of its packets: one that no system has as its default.
const firstMark, lastMark = 130, 254

// loopback makes TCP sockets that reach only each other, on a localhost shared with
// the host. Each is tied to the loopback device, and finishes a handshake only with
// a server that has this sandbox's mark. Neither can be undone without a capability.
// Landlock's own rules know only ports, on any host, and are fixed at the start.
type loopback struct{ mark int }

// socket stands in for the system call. There is no IPv6, where a bind to a
// link-local address would tie a socket to another device.
func (l *loopback) socket(family, kind, protocol int) (int, error) {
	var prepare func(fd int) error
	switch base := kind &^ (unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC); {
	case family != unix.AF_INET:
		return 0, unix.EAFNOSUPPORT
	case base == unix.SOCK_STREAM && (protocol == 0 || protocol == unix.IPPROTO_TCP):
		prepare = l.stream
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

func (l *loopback) stream(fd int) error {
	if l.mark == 0 {
		if err := l.claim(); err != nil {
			return err
		}
	}
	return cmp.Or(
		lockFilter(fd, handshakeFilter(uint32(l.mark))),
		unix.SetsockoptInt(fd, unix.IPPROTO_IP, unix.IP_TTL, l.mark),
		// A connection to one of the host's servers then fails in seconds, not minutes.
		unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_SYNCNT, 2),
	)
}

// mute leaves a datagram socket unable to send or receive. The C library needs one
// to see that localhost means IPv4 here, and Java to list the machine's addresses.
func mute(fd int) error {
	// The kernel complains that it is not connected, and shuts it all the same.
	if err := unix.Shutdown(fd, unix.SHUT_WR); !errors.Is(err, unix.ENOTCONN) {
		return cmp.Or(err, error(unix.EPROTONOSUPPORT))
	}
	return lockFilter(fd, []bpf.Instruction{bpf.RetConstant{Val: 0}})
}

func lockFilter(fd int, program []bpf.Instruction) error {
	filter, err := compile(program)
	if err != nil {
		return err
	}
	return cmp.Or(unix.SetsockoptSockFprog(fd, unix.SOL_SOCKET, unix.SO_ATTACH_FILTER, filter),
		unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_LOCK_FILTER, 1))
}

// claim takes a mark that no other sandbox on this localhost has, for as long as this process lives.
func (l *loopback) claim() error {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	for mark := firstMark; mark <= lastMark; mark++ {
		if err = unix.Bind(fd, &unix.SockaddrUnix{Name: fmt.Sprint("@bulkhead-loopback-", mark)}); err == nil {
			l.mark = mark
			return nil
		}
	}
	unix.Close(fd)
	return err
}

// handshakeFilter drops a server's first answer unless it has the mark. Packets begin at their TCP header.
func handshakeFilter(mark uint32) []bpf.Instruction {
	const (
		flags, synAck = 13, 0x12
		ipHeader, ttl = 1<<32 - 0x100000, 8 // SKF_NET_OFF
	)
	return []bpf.Instruction{
		bpf.LoadAbsolute{Off: flags, Size: 1},
		bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: synAck},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: synAck, SkipFalse: 2},
		bpf.LoadAbsolute{Off: ipHeader + ttl, Size: 1},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: mark, SkipFalse: 1},
		bpf.RetConstant{Val: ^uint32(0)},
		bpf.RetConstant{Val: 0},
	}
}

func compile(program []bpf.Instruction) (*unix.SockFprog, error) {
	raw, err := bpf.Assemble(program)
	if err != nil {
		return nil, err
	}
	filter := make([]unix.SockFilter, len(raw))
	for i, in := range raw {
		filter[i] = unix.SockFilter{Code: in.Op, Jt: in.Jt, Jf: in.Jf, K: in.K}
	}
	return &unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}, nil
}
