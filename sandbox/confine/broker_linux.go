package confine

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/plan"
)

const maxConnecting = 256

// The kernel's seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	notification struct {
		id        uint64
		thread, _ uint32
		call, _   uint32
		_         uint64
		args      [6]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}
	addition struct {
		id                              uint64
		flags, source, target, newFlags uint32
	}
)

// terms is what a worker tells its reaper, before any command has run.
type terms struct {
	ABI      int
	Writable []string
}

// offerListener gives the reaper a worker's listener. A probe has no reaper.
func offerListener(p plan.Plan, listener int) error {
	if p.Role() != plan.Keeper {
		return nil
	}
	t := terms{ABI: p.ABI}
	for _, m := range p.Grant.Mounts {
		if m.Access == sandbox.ReadWrite && !sandbox.Within(m.Path, t.Writable...) {
			t.Writable = append(t.Writable, m.Path)
		}
	}
	note, err := json.Marshal(t)
	if err == nil {
		err = unix.Sendmsg(plan.ReaperFD, note, unix.UnixRights(listener), nil, 0)
	}
	if err != nil {
		return fmt.Errorf("cannot reach the reaper: %w", err)
	}
	return nil
}

// leaveReaper closes a worker's socket to its reaper, if it has one. First it
// lends the reaper its memory, which nobody can open later, so that the worker
// too can make connections. No command has run yet.
func leaveReaper() error {
	if _, err := unix.GetsockoptInt(plan.ReaperFD, unix.SOL_SOCKET, unix.SO_TYPE); err != nil {
		return nil //nolint:nilerr // It has none.
	}
	defer unix.Close(plan.ReaperFD)
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0)
	if memory, err := unix.Open("/proc/self/mem", unix.O_RDONLY|unix.O_CLOEXEC, 0); err == nil {
		_ = unix.Sendmsg(plan.ReaperFD, []byte{0}, unix.UnixRights(memory), nil, unix.MSG_NOSIGNAL) // at worst, it makes none
		unix.Close(memory)
	}
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

// serveSockets makes and connects the internet sockets of the sandbox under
// this reaper, if its worker offers a listener. The callers are hostile.
func serveSockets(from, worker int) {
	defer unix.Close(from)
	listener, note, err := receiveFile(from)
	if err != nil {
		return
	}
	defer unix.Close(listener) // from then on, the calls fail
	loop := loopback{worker: worker}
	if json.Unmarshal(note, &loop.terms) != nil {
		return // it is the memory of a worker with no listener
	}
	if memory, _, err := receiveFile(from); err == nil {
		loop.memory = os.NewFile(uintptr(memory), "memory")
	}
	if loop.register, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return
	}
	// A connect waits for as long as its server's queue is full, and takes a thread.
	connecting := make(chan struct{}, maxConnecting)
	for {
		c := caller{listener: listener}
		switch _, err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &c.notification); {
		case errors.Is(err, unix.ENOENT) && !hungUp(listener):
		case err != nil:
			return
		case c.call == unix.SYS_SOCKET:
			c.reply(c.socket(&loop))
		default:
			connecting <- struct{}{}
			go func() {
				c.reply(c.connect(&loop))
				<-connecting
			}()
		}
	}
}

func hungUp(listener int) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(listener)}}, 0)
	return ready > 0
}

// receiveFile returns a descriptor, and the message that came with it.
func receiveFile(from int) (fd int, note []byte, err error) {
	note, oob := make([]byte, 64<<10), make([]byte, unix.CmsgSpace(4))
	size, n, _, _, err := unix.Recvmsg(from, note, oob, unix.MSG_CMSG_CLOEXEC)
	if err != nil || n == 0 {
		return 0, nil, errors.Join(err, unix.ENODATA)
	}
	header, data, _, err := unix.ParseOneSocketControlMessage(oob[:n])
	if err != nil {
		return 0, nil, err
	}
	fds, err := unix.ParseUnixRights(&unix.SocketControlMessage{Header: header, Data: data})
	if err != nil {
		return 0, nil, err
	}
	return fds[0], note[:size], nil
}

func (c caller) socket(loop *loopback) (response, error) {
	family, kind, protocol := int(int32(c.args[0])), int(int32(c.args[1])), int(int32(c.args[2]))
	fd, err := loop.socket(family, kind, protocol)
	if err != nil {
		return response{}, err
	}
	defer unix.Close(fd) // before the reply, so that the caller's close is the last
	// Not in one step with the reply: a signal here would then have the caller's call return 0.
	theirs, err := ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &addition{id: c.id, source: uint32(fd), newFlags: uint32(kind & unix.SOCK_CLOEXEC)})
	return response{value: int64(theirs)}, err
}

func (c caller) connect(loop *loopback) (response, error) {
	if err := loop.connect(c); !errors.Is(err, errNotTCP) {
		return response{}, err
	}
	// The caller could yet change the call to TCP, which Landlock does not let it connect.
	return response{flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}, nil
}

func (c caller) reply(r response, err error) {
	if err != nil {
		errno := unix.EACCES
		errors.As(err, &errno)
		r = response{errno: -int32(errno)}
	}
	r.id = c.id
	_, _ = ioctl(c.listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &r) // the caller may have been killed
}

func ioctl[T notification | response | addition | uint64](fd int, request uintptr, arg *T) (uintptr, error) {
	for {
		result, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(arg)))
		if errno == 0 {
			return result, nil
		}
		if errno != unix.EINTR {
			return 0, errno
		}
	}
}
