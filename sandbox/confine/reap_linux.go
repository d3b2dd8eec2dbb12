package confine

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox/internal/plan"
)

// lastWords is how long a container's worker has to exit by itself, once its input has ended.
const lastWords = 2 * time.Second

// reap runs the next role as a child, collects orphans while it lives, and then
// ends all that is left. It returns the child's status as a shell would.
func reap(args []string, role string) (int, error) {
	children, stop := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(children, unix.SIGCHLD)
	first := role == plan.Init || role == plan.Contained
	if first {
		// Caught and dropped, so that a command's `kill 1` does nothing.
		signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)
	} else {
		signal.Notify(stop, unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT)
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, fmt.Errorf("cannot adopt orphans: %w", err)
	}
	next, attr := plan.Worker, &syscall.SysProcAttr{Setsid: true}
	files, lifeline, grace := []uintptr{0, 1, 2, plan.ControlFD}, plan.ControlFD, time.Duration(0)
	switch role {
	case plan.Keeper:
		next, attr = plan.Reaper, &syscall.SysProcAttr{Pdeathsig: unix.SIGTERM}
	case plan.Contained:
		next, files, lifeline, grace = plan.Piped, files[:3], unix.Stdin, lastWords
	}
	child, err := spawn(slices.Concat(args, []string{next}), files, attr, role == plan.Reaper)
	if err != nil {
		return 0, fmt.Errorf("cannot run %s: %w", args[0], err)
	}
	if lifeline != unix.Stdin {
		os.Stdin.Close()
	}
	os.Stdout.Close()
	if !first { // the kernel sweeps a namespace
		defer sweep()
	} else if err := dropCapabilities(); err != nil {
		return 0, err
	}
	go func() {
		// With no events asked for, poll returns only when the other end closes.
		for {
			if _, err := unix.Poll([]unix.PollFd{{Fd: int32(lifeline)}}, -1); !errors.Is(err, unix.EINTR) {
				time.Sleep(grace)
				stop <- unix.SIGHUP
				return
			}
		}
	}()
	for {
		select {
		case <-stop:
			_ = unix.Kill(child, unix.SIGKILL)
		case <-children:
		}
		for {
			var status unix.WaitStatus
			pid, _ := unix.Wait4(-1, &status, unix.WNOHANG|unix.WALL, nil)
			if pid <= 0 {
				break
			}
			if pid == child && status.Signaled() {
				return 128 + int(status.Signal()), nil
			}
			if pid == child {
				return status.ExitStatus(), nil
			}
		}
	}
}

// spawn starts the next role. A worker under a reaper gets a socket to it.
func spawn(args []string, files []uintptr, attr *syscall.SysProcAttr, serve bool) (int, error) {
	if !serve {
		return syscall.ForkExec(args[0], args, &syscall.ProcAttr{Files: files, Sys: attr})
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(pair[1])
	child, err := syscall.ForkExec(args[0], args, &syscall.ProcAttr{Files: append(files, uintptr(pair[1])), Sys: attr})
	go serveSockets(pair[0], child)
	return child, err
}

// sweep kills this process's children, whose own children it then inherits,
// until it has none. A child's number cannot be reused before it is waited for.
func sweep() {
	for pause := time.Millisecond; ; {
		pid, err := unix.Wait4(-1, nil, unix.WNOHANG|unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return
		}
		if pid > 0 {
			pause = time.Millisecond
			continue
		}
		for _, child := range childrenOf(os.Getpid()) {
			// A whole group dies at once, however fast it forks.
			if group, err := unix.Getpgid(child); err == nil && group > 1 && group != unix.Getpgrp() {
				_ = unix.Kill(-group, unix.SIGKILL)
			}
			_ = unix.Kill(child, unix.SIGKILL)
		}
		time.Sleep(pause)
		pause = min(2*pause, time.Second)
	}
}

func childrenOf(parent int) []int {
	var children []int
	entries, _ := os.ReadDir("/proc") // the next round tries again
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// The state and the parent follow the name, which can hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		if fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:]); len(fields) > 1 && string(fields[1]) == strconv.Itoa(parent) {
			children = append(children, pid)
		}
	}
	return children
}
