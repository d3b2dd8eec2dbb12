package confine

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox/internal/plan"
)

// The kernel's seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	notification struct {
		id   uint64
		_, _ uint32 // the thread, and flags
		_, _ uint32 // the call, and the architecture
		_    uint64 // the instruction pointer
		args [6]uint64
	}
	response struct {
		id    uint64
		value int64
		errno int32
		_     uint32
	}
	addition struct {
		id       uint64
		_        uint32
		source   uint32
		_        uint32
		newFlags uint32
	}
)

// offerListener gives the reaper a worker's listener. A probe has no reaper.
func offerListener(p plan.Plan, listener int) error {
	if p.Role() != plan.Keeper {
		return nil
	}
	if err := unix.Sendmsg(plan.ReaperFD, []byte{0}, unix.UnixRights(listener), nil, 0); err != nil {
		return fmt.Errorf("cannot reach the reaper: %w", err)
	}
	return nil
}

// serveSockets makes the internet sockets of the sandbox under this reaper, if
// its worker offers a listener. It reads only a call's numbers, never memory
// that the caller could change, and it never lets the call itself go on.
func serveSockets(worker int) {
	listener, err := receiveListener(worker)
	if err != nil {
		return
	}
	defer unix.Close(listener) // from then on, the calls fail
	var loop loopback
	for {
		var call notification
		switch _, err := ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_RECV, &call); {
		case err == nil:
			answer(listener, call, &loop)
		case errors.Is(err, unix.ENOENT) && !hungUp(listener):
		default:
			return
		}
	}
}

func hungUp(listener int) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(listener)}}, 0)
	return ready > 0
}

func receiveListener(worker int) (int, error) {
	defer unix.Close(worker)
	oob := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(worker, make([]byte, 1), oob, unix.MSG_CMSG_CLOEXEC)
	if err != nil || n == 0 {
		return 0, errors.Join(err, unix.ENODATA)
	}
	header, data, _, err := unix.ParseOneSocketControlMessage(oob[:n])
	if err != nil {
		return 0, err
	}
	fds, err := unix.ParseUnixRights(&unix.SocketControlMessage{Header: header, Data: data})
	if err != nil {
		return 0, err
	}
	return fds[0], nil
}

func answer(listener int, call notification, loop *loopback) {
	family, kind, protocol := int(int32(call.args[0])), int(int32(call.args[1])), int(int32(call.args[2]))
	reply := response{id: call.id}
	fd, err := loop.socket(family, kind, protocol)
	if err == nil {
		// Not in one step with the reply: a signal here would then have the caller's call return 0.
		var theirs uintptr
		theirs, err = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &addition{id: call.id, source: uint32(fd), newFlags: uint32(kind & unix.SOCK_CLOEXEC)})
		unix.Close(fd) // before the reply, so that the caller's close is the last
		reply.value = int64(theirs)
	}
	if err != nil {
		errno := unix.EACCES
		errors.As(err, &errno)
		reply.value, reply.errno = 0, -int32(errno)
	}
	_, _ = ioctl(listener, unix.SECCOMP_IOCTL_NOTIF_SEND, &reply) // the caller may have been killed
}

func ioctl[T notification | response | addition](fd int, request uintptr, arg *T) (uintptr, error) {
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
