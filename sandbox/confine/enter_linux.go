package confine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox/confine/internal/tree"
	"bulkhead/sandbox/internal/plan"
)

// sealed is the role of a worker that has run itself again behind its walls.
const sealed = "--sealed"

// Enter must be the first line of a worker program's main. In a process that a
// backend started, it returns only once the process is confined, with the
// grant's environment and folder, and with os.Args as the Spec gave them. It
// never returns in a probe or a reaper, or if a wall cannot be built. A program
// that was started by hand is left as it is.
func Enter() {
	args, role := os.Args[:len(os.Args)-1], os.Args[len(os.Args)-1]
	if len(args) == 0 || !slices.Contains([]string{sealed, plan.Worker, plan.Init, plan.Keeper, plan.Reaper, plan.Contained, plan.Piped}, role) {
		return
	}
	// Otherwise a command could read its worker's memory, or take its stream.
	check(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
	switch role {
	case sealed:
		os.Args = args
		check(leaveReaper())
	case plan.Worker:
		check(hello())
		// A failure is printed before this closes, since the launcher then kills the process.
		control := os.NewFile(plan.ControlFD, "plan")
		unix.CloseOnExec(plan.ControlFD)
		check(confine(args, control, control))
		control.Close()
	case plan.Init, plan.Keeper, plan.Reaper:
		check(hello())
		status, err := reap(args, role)
		check(err)
		os.Exit(status)
	case plan.Piped:
		check(json.NewEncoder(os.Stdout).Encode(plan.Greeting{Kernel: plan.Kernel(), ABI: plan.LandlockABI()}))
		// Nothing follows the plan until Ready has arrived, so no request is read with it.
		check(confine(args, os.Stdin, os.Stdout))
	case plan.Contained:
		status, err := reap(args, role)
		check(err)
		os.Exit(status)
	}
}

func check(err error) {
	if err == nil {
		return
	}
	// These mean that the supervisor has gone, and nobody is listening.
	if !errors.Is(err, io.EOF) && !errors.Is(err, unix.EPIPE) {
		fmt.Fprintln(os.Stderr, err)
	}
	os.Exit(1)
}

func hello() error {
	// The end of process 1 ends its namespace, and its parent ends with the supervisor.
	if os.Getpid() == 1 {
		if err := allThreads(unix.SYS_PRCTL, unix.PR_SET_PDEATHSIG, uintptr(unix.SIGKILL)); err != nil {
			return err
		}
	}
	_, err := unix.Write(plan.ControlFD, []byte{plan.Hello})
	return err
}

func confine(args []string, from io.Reader, to io.Writer) error {
	var p plan.Plan
	if err := json.NewDecoder(from).Decode(&p); err != nil {
		return fmt.Errorf("cannot read the sandbox's plan: %w", err)
	}
	if p.Build {
		if err := tree.Build(p); err != nil {
			return err
		}
		args[0] = plan.Inside(p.Program)
	}
	if p.Bare {
		if err := checkBare(); err != nil {
			return err
		}
	}
	if p.Grant.Dir != "" {
		if err := os.Chdir(p.Grant.Dir); err != nil {
			return err
		}
	}
	if p.Walls != plan.Off {
		if err := build(p, args[0]); err != nil {
			return err
		}
	}
	if _, err := to.Write([]byte{plan.Ready}); err != nil {
		return err
	}
	if p.Probe {
		os.Exit(0)
	}
	os.Args = slices.Concat([]string{p.Program}, args[1:])
	if p.Grant.Exec && p.ABI > 0 && p.ABI < threadSyncABI {
		// Each thread now has a Landlock domain of its own, so commands started
		// from two of them could not signal each other. After exec there is one.
		return syscall.Exec(args[0], append(os.Args, sealed), p.Grant.Env)
	}
	os.Clearenv()
	for _, entry := range p.Grant.Env {
		name, value, _ := strings.Cut(entry, "=")
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("cannot set %q: %w", name, err)
		}
	}
	if p.Role() != plan.Keeper {
		return nil
	}
	return leaveReaper()
}

// build raises the walls around the running program, self.
func build(p plan.Plan, self string) error {
	if p.Walls == plan.Alone && p.ABI == 0 {
		return errors.New("this kernel has no Landlock, or has it turned off")
	}
	if err := allThreads(unix.SYS_PRCTL, unix.PR_SET_NO_NEW_PRIVS, 1); err != nil {
		return fmt.Errorf("cannot give up new privileges: %w", err)
	}
	if err := restrictFiles(p, self); err != nil {
		return err
	}
	if err := cmp.Or(limit(p.Rlimits), dropCapabilities()); err != nil {
		return err
	}
	return restrictCalls(p)
}

// limit lowers limits for good. It raises none.
func limit(rlimits map[int]uint64) error {
	for resource, most := range rlimits {
		var now unix.Rlimit
		err := unix.Getrlimit(resource, &now)
		if err == nil {
			err = unix.Setrlimit(resource, &unix.Rlimit{Cur: min(now.Cur, most), Max: min(now.Max, most)})
		}
		if err != nil {
			return fmt.Errorf("cannot set a limit: %w", err)
		}
	}
	return nil
}

// dropCapabilities is for good: with no new privileges, not even root regains them by running a program.
func dropCapabilities() error {
	header, none := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, [2]unix.CapUserData{}
	if _, _, errno := syscall.AllThreadsSyscall(unix.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&none)), 0); errno != 0 {
		return fmt.Errorf("cannot drop capabilities: %w", errno)
	}
	return nil
}

func allThreads(call, first, second uintptr) error {
	switch _, _, errno := syscall.AllThreadsSyscall6(call, first, second, 0, 0, 0, 0); errno {
	case 0:
		return nil
	case unix.ENOTSUP:
		return errors.New("a worker must be built with CGO_ENABLED=0")
	default:
		return errno
	}
}
