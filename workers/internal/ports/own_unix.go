//go:build unix

package ports

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// own lists the ports on which this process listens, whichever part of it opened them.
func own() (ports []uint16) {
	entries, _ := os.ReadDir("/dev/fd")
	for _, entry := range entries {
		fd, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if listens, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_ACCEPTCONN); err != nil || listens == 0 {
			continue
		}
		address, _ := unix.Getsockname(fd)
		switch address := address.(type) {
		case *unix.SockaddrInet4:
			ports = append(ports, uint16(address.Port))
		case *unix.SockaddrInet6:
			ports = append(ports, uint16(address.Port))
		}
	}
	return ports
}
