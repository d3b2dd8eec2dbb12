package keeper

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"
)

const (
	gone = "its keeper is gone: the grace period ran out, or it was stopped, or the host restarted"
	// flushing is how long the relay outlives a keeper's connection, if ssh takes no more.
	flushing = 2 * time.Second
)

// attach relays between ssh and a keeper until either hangs up.
func attach(at place, fresh bool) error {
	conn, err := find(at, fresh)
	if err != nil {
		return WriteLine(os.Stdout, Answer{Refused: err.Error()})
	}
	watched, err := conn.File()
	if err != nil {
		return err
	}
	done := make(chan struct{}, 3)
	go func() {
		if _, err := io.Copy(struct{ io.Writer }{conn}, struct{ io.Reader }{os.Stdin}); err == nil {
			_ = conn.CloseWrite()
			time.Sleep(flushing)
			done <- struct{}{}
		}
	}()
	go func() {
		_, _ = io.Copy(struct{ io.Writer }{os.Stdout}, struct{ io.Reader }{conn})
		done <- struct{}{}
	}()
	go func() { // on a dead link, both copies may wait for hours
		awaitHangUp(watched)
		time.Sleep(flushing)
		done <- struct{}{}
	}()
	<-done
	return nil
}

func awaitHangUp(socket *os.File) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			for err = unix.EINTR; errors.Is(err, unix.EINTR); {
				_, err = unix.Poll([]unix.PollFd{{Fd: int32(fd)}}, -1)
			}
		})
	}
}

func find(at place, fresh bool) (conn *net.UnixConn, err error) {
	if err = at.check(); err == nil && fresh {
		return spawn(at)
	} else if err == nil {
		conn, _, err = dial(at.socket())
	}
	if errors.Is(err, unix.ECONNREFUSED) {
		bury(at.socket())
	}
	if !fresh && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ECONNREFUSED)) {
		return nil, errors.New(gone)
	}
	return conn, err
}

// spawn starts a keeper. Its first connection is inherited, so nobody else can be first to name the secret.
func spawn(at place) (*net.UnixConn, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// What the login left open would keep ssh's session from ending.
	inherited, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range inherited {
		if fd, _ := strconv.Atoi(entry.Name()); fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	theirs := os.NewFile(uintptr(ends[1]), "relay")
	defer theirs.Close()
	cmd := exec.Command(program, keepRole, at.root, at.run, at.id)
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirs}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start the keeper: %w", err)
	}
	return unixConn(os.NewFile(uintptr(ends[0]), "keeper"))
}

func sockets(run string) (paths []string) {
	entries, _ := os.ReadDir(run) // it has been checked
	for _, entry := range entries {
		if entry.Type() == fs.ModeSocket && strings.HasSuffix(entry.Name(), socketSuffix) {
			paths = append(paths, filepath.Join(run, entry.Name()))
		}
	}
	return paths
}

// stopAll ends every keeper in run, and waits for them.
func stopAll(run string) error {
	if err := checkPrivate(run); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	var all errgroup.Group
	for _, socket := range sockets(run) {
		all.Go(func() error {
			if err := stop(socket); err != nil {
				return fmt.Errorf("cannot stop the keeper at %q: %w", socket, err)
			}
			bury(socket)
			return nil
		})
	}
	return all.Wait()
}

func stop(socket string) error {
	conn, pid, err := dial(socket)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ECONNREFUSED) {
		return nil
	} else if err != nil {
		return err
	}
	defer conn.Close()
	if pid <= 0 {
		return errors.New("it runs in another process namespace")
	}
	keeper, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	for _, signal := range []os.Signal{unix.SIGTERM, unix.SIGKILL} {
		if err := keeper.Signal(signal); err != nil && !errors.Is(err, os.ErrProcessDone) {
			return err
		}
		_ = keeper.Signal(unix.SIGCONT)
		// The connection waits to be greeted for longer than this, so its end is the keeper's.
		_ = conn.SetReadDeadline(time.Now().Add(ending + 5*time.Second))
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
			return nil
		}
	}
	return errors.New("it does not end")
}

// sweep buries the keepers that were killed. A young one may be about to listen.
func sweep(run string) {
	for _, socket := range sockets(run) {
		if info, err := os.Lstat(socket); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if conn, _, err := dial(socket); err == nil {
			_ = conn.Close()
		} else if errors.Is(err, unix.ECONNREFUSED) {
			bury(socket)
		}
	}
}
