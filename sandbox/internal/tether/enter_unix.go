//go:build unix

package tether

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/plan"
)

// Enter is confine.Enter, for a program that Start started.
func Enter() {
	args, role := os.Args[:len(os.Args)-1], os.Args[len(os.Args)-1]
	if len(args) == 0 || role != workerRole && role != reaperRole {
		return
	}
	unix.CloseOnExec(plan.ControlFD)
	control := os.NewFile(plan.ControlFD, "launcher")
	var o orders
	check(json.NewDecoder(control).Decode(&o))
	if o.Proxy {
		unix.CloseOnExec(proxyFD)
	}
	if role == reaperRole {
		status, err := reap(args, o, control)
		check(err)
		os.Exit(status)
	}
	check(settle(o))
	_, err := control.Write([]byte{plan.Ready})
	if check(err); o.Probe {
		os.Exit(0)
	}
	os.Args = args
	go func() {
		_, _ = io.Copy(io.Discard, control)
		os.Exit(1)
	}()
}

func check(err error) {
	if err == nil {
		return
	}
	// These mean that the launcher has gone, and nobody is listening.
	if !errors.Is(err, io.EOF) && !errors.Is(err, unix.EPIPE) {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(1)
}

// settle takes on the grant's environment and folder.
func settle(o orders) error {
	if os.Clearenv(); o.Proxy {
		o.Env = append(o.Env, sandbox.ProxyVariable+"="+strconv.Itoa(proxyFD))
	}
	for _, entry := range o.Env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("cannot set %q: %w", name, err)
		}
	}
	if o.Dir == "" {
		return nil
	}
	return os.Chdir(o.Dir)
}

// reap runs the worker. When that or the launcher ends, it ends all that is left, and returns the worker's status.
func reap(args []string, o orders, launcher *os.File) (int, error) {
	// A command's `kill -1` or `pkill` should end the worker, and not what clears up after it.
	signal.Notify(make(chan os.Signal, 1), unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGPIPE)
	members := membersFrom(os.Getppid(), o.Walled, func(pid int) error { return unix.Kill(pid, 0) })
	ours, theirs, err := socketPair()
	if err != nil {
		return 0, err
	}
	worker := &exec.Cmd{Path: args[0], Args: slices.Concat(args, []string{workerRole}), Env: []string{},
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, ExtraFiles: []*os.File{theirs}, SysProcAttr: &syscall.SysProcAttr{Setpgid: true}}
	if o.Proxy {
		worker.ExtraFiles = append(worker.ExtraFiles, os.NewFile(proxyFD, "proxy"))
	}
	if err := worker.Start(); err != nil {
		return 0, err
	}
	for _, file := range append(worker.ExtraFiles, os.Stdin, os.Stdout) {
		file.Close()
	}
	go func() {
		_ = json.NewEncoder(ours).Encode(o) // a worker that fails says why
		_, _ = io.Copy(launcher, ours)
	}()
	go func() {
		_, _ = io.Copy(io.Discard, launcher)
		sweep(members) // while the worker lives, its descendants can be told by their parents
		_ = worker.Process.Kill()
	}()
	_ = worker.Wait() // the status says it better
	sweep(members)
	if status := worker.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return worker.ProcessState.ExitCode(), nil
}
