package keeper

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// IfAsked makes this process the relay or the keeper, and does not return, if its arguments say so.
func IfAsked() {
	if len(os.Args) < 2 || os.Args[1] != attachRole && os.Args[1] != keepRole {
		return
	}
	if err := play(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "bulkhead-worker:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func play(role string, args []string) error {
	if err := errors.Join(setDumpable(false), os.Chdir("/")); err != nil {
		return err
	}
	switch {
	case role == keepRole && len(args) == 3:
		return keep(place{args[0], args[1], args[2]})
	case role == attachRole && len(args) == 3 && args[2] == Stop:
		return stopAll(args[1])
	case role == attachRole && len(args) == 4 && (args[2] == New || args[2] == Resume):
		return attach(place{args[0], args[1], args[3]}, args[2] == New)
	}
	return errors.New("this role is started by Bulkhead. Run `bulkhead airgap` instead.")
}

func setDumpable(dumpable bool) error {
	var value uintptr
	if dumpable {
		value = 1
	}
	return unix.Prctl(unix.PR_SET_DUMPABLE, value, 0, 0, 0)
}

// place is where one keeper lives.
type place struct{ root, run, id string }

const socketSuffix = ".sock"

func (p place) socket() string { return filepath.Join(p.run, p.id+socketSuffix) }

var validID = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Za-z0-9]{1,32}$`) })

func (p place) check() error {
	if !validID().MatchString(p.id) || !filepath.IsAbs(p.root) {
		return fmt.Errorf("cannot keep a session named %.40q in %.200q", p.id, p.root)
	}
	if len(p.socket()) >= len(unix.RawSockaddrUnix{}.Path) {
		return fmt.Errorf("the path of %q is too long for a socket", p.run)
	}
	return checkPrivate(p.run)
}

// checkPrivate refuses a folder in which another user could reach or replace a socket.
func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return fmt.Errorf("cannot use the folder for sockets: %w", err)
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !filepath.IsAbs(dir) || !info.IsDir() || int(stat.Uid) != os.Geteuid() || info.Mode().Perm() != 0o700 {
		return fmt.Errorf("%q is not a folder of your own with mode 0700\nRemove it on the host, and try again.", dir)
	}
	return nil
}

// peer returns the process at the other end, if it is this user's.
func peer(conn *net.UnixConn) (pid int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var who *unix.Ucred
	if failed := raw.Control(func(fd uintptr) { who, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) }); failed != nil || err != nil {
		return 0, errors.Join(failed, err)
	}
	if int(who.Uid) != os.Geteuid() {
		return 0, fmt.Errorf("user %d is at the other end of the keeper's socket", who.Uid)
	}
	return int(who.Pid), nil
}

// dial connects to a keeper of this user's.
func dial(socket string) (conn *net.UnixConn, pid int, err error) {
	if conn, err = net.DialUnix("unix", nil, &net.UnixAddr{Name: socket}); err != nil {
		return nil, 0, err
	}
	if pid, err = peer(conn); err != nil {
		return nil, 0, errors.Join(err, conn.Close())
	}
	return conn, pid, nil
}

// unixConn takes over file, which is a socket.
func unixConn(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if socket, ok := conn.(*net.UnixConn); ok {
		return socket, nil
	}
	return nil, errors.Join(errors.New("the keeper was given no socket"), err)
}
