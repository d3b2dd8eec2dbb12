package inpod

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	beatFile = Life + "/beat"

	witnessPort = 7357
	witnessLife = 5 * time.Minute
	// reaching allows for one lost packet, which the kernel sends again after a second.
	reaching = 1500 * time.Millisecond
)

// IfAsked plays a role, and does not return, if the arguments say so. The worker program calls it before confine.Enter.
func IfAsked() {
	if len(os.Args) < 3 || os.Args[1] != Role {
		return
	}
	err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	if err == nil {
		err = play(os.Args[2], os.Args[len(os.Args)-1])
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func play(role, argument string) error {
	switch role {
	case Hold:
		seconds, err := strconv.Atoi(argument)
		if err == nil {
			hold(time.Duration(seconds) * time.Second)
		}
		return err
	case Serve:
		return launch(argument)
	case Witness:
		return witness()
	case Reach:
		return reach(argument)
	}
	return errors.New("this role is started by Bulkhead. Run `bulkhead --sandbox kube` instead.")
}

// hold collects orphans until the pod is deleted or abandoned. Its end is the end of its container.
func hold(grace time.Duration) {
	children, stop := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(children, unix.SIGCHLD)
	signal.Notify(stop, unix.SIGTERM)
	for began := time.Now(); ; {
		left := grace - time.Since(began)
		if info, err := os.Stat(beatFile); err == nil {
			left = grace - time.Since(info.ModTime())
		} else {
			left += time.Minute // the other containers may be slow to start
		}
		if left <= 0 {
			return
		}
		select {
		case <-stop:
			return
		case <-time.After(min(left, grace)):
		case <-children:
			for pid := 1; pid > 0; {
				pid, _ = unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
			}
		}
	}
}

func witness() error {
	listener, err := net.Listen("tcp", ":"+strconv.Itoa(witnessPort))
	if err != nil {
		return err
	}
	defer listener.Close()
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, unix.SIGTERM)
	select { // the kernel answers a connection by itself
	case <-stop:
	case <-time.After(witnessLife):
	}
	return nil
}

func reach(address string) error {
	ip, err := netip.ParseAddr(address)
	if err != nil {
		return err
	}
	answer := Closed
	if conn, err := net.DialTimeout("tcp", netip.AddrPortFrom(ip, witnessPort).String(), reaching); err == nil {
		answer, _ = Open, conn.Close()
	}
	_, err = fmt.Print(answer)
	return err
}
