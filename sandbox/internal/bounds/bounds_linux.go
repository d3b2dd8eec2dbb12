package bounds

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
)

const (
	// defaultProcesses counts threads too. A large parallel build has a few thousand.
	defaultProcesses = 8192
	// Below these, a worker and a shell do not start.
	leastProcesses, leastMemoryMiB = 32, 128
	// The kernel takes no more processes, and more MiB would overflow as bytes.
	mostProcesses, mostMiB = 1 << 22, 1 << 30
)

// Walls is what a backend's sandboxes have that bears on limits.
type Walls struct {
	UserNamespace bool
	// SizedTemp says that the temp folder is a file system whose size can be set.
	SizedTemp bool
}

// Keeper bounds one backend's sandboxes. Until it is probed, it uses rlimits.
type Keeper struct {
	parents atomic.Pointer[parents]
	// ownCount says that the kernel counts a sandbox's processes apart from the user's.
	ownCount atomic.Bool
}

// Probe finds how sandboxes can be bounded here, and fills in facts.Limits and
// facts.Isolation.Limits. It also removes the cgroups that dead sessions left.
func (k *Keeper) Probe(facts *sandbox.Facts, asked sandbox.Limits, walls Walls) error {
	found := findParents("/proc/self")
	k.parents.Store(found)
	k.ownCount.Store(walls.UserNamespace && countsByNamespace())
	if found == nil {
		return Settle(facts, asked, walls, "")
	}
	return Settle(facts, asked, walls, found.name())
}

// Settle fills in facts.Limits and facts.Isolation.Limits. cgroups names those that keep the limits, or is empty for rlimits.
func Settle(facts *sandbox.Facts, asked sandbox.Limits, walls Walls, cgroups string) error {
	if err := check(asked); err != nil {
		return err
	}
	ram, _ := machineMiB()
	limits := sandbox.Limits{Processes: cmp.Or(asked.Processes, defaultProcesses), MemoryMiB: asked.MemoryMiB}
	how, processes, memory, temp := "rlimits", fmt.Sprint(limits.Processes, " processes"), "memory not limited", "temp space not limited"
	if cgroups != "" {
		limits.MemoryMiB = cmp.Or(limits.MemoryMiB, Defaults().MemoryMiB)
		how, memory = cgroups, fmt.Sprint(limits.MemoryMiB, " MiB of memory")
	} else if limits.MemoryMiB > 0 {
		// There is no default: sanitizers reserve terabytes, which any rlimit refuses.
		memory = fmt.Sprint(limits.MemoryMiB, " MiB of memory for each")
	}
	if cgroups == "" && exemptFromProcessLimit() {
		limits.Processes, processes = 0, "root's processes not limited"
	}
	if walls.SizedTemp {
		limits.TempMiB = cmp.Or(asked.TempMiB, ram/2)
		temp = fmt.Sprint(limits.TempMiB, " MiB of temp space")
	}
	facts.Limits, facts.Isolation.Limits = limits, fmt.Sprintf("%s: %s, %s, %s", how, processes, memory, temp)
	return nil
}

// Defaults are the limits on a cgroup's processes and memory, where the user has set none.
func Defaults() sandbox.Limits {
	ram, swap := machineMiB()
	return sandbox.Limits{Processes: defaultProcesses, MemoryMiB: (ram + swap) * 9 / 10}
}

func check(asked sandbox.Limits) error {
	for _, limit := range []struct {
		what               string
		value, least, most int
	}{
		{"processes", asked.Processes, leastProcesses, mostProcesses},
		{"MiB of memory", asked.MemoryMiB, leastMemoryMiB, mostMiB},
		{"MiB of temp space", asked.TempMiB, 1, mostMiB},
	} {
		if limit.value != 0 && (limit.value < limit.least || limit.value > limit.most) {
			return fmt.Errorf("cannot limit a sandbox to %d %s\nUse %d to %d, or 0 for the default.", limit.value, limit.what, limit.least, limit.most)
		}
	}
	return nil
}

// Rlimits returns, by resource, what a worker must set for itself.
func (k *Keeper) Rlimits(limits sandbox.Limits) map[int]uint64 {
	if k.parents.Load() != nil {
		return nil
	}
	rlimits := map[int]uint64{}
	if limits.Processes > 0 {
		rlimits[unix.RLIMIT_NPROC] = uint64(limits.Processes)
		if !k.ownCount.Load() {
			rlimits[unix.RLIMIT_NPROC] += usersThreads()
		}
	}
	if limits.MemoryMiB > 0 {
		// Not RLIMIT_AS: Go, Java and Node reserve far more addresses than they use.
		rlimits[unix.RLIMIT_DATA] = uint64(limits.MemoryMiB) << 20
	}
	return rlimits
}

// Hold puts a process in a cgroup of its own, if that is how limits are kept
// here. Call release once the process and all that it started are gone.
// first is a process of the same sandbox that stays out, and await waits for the one to hold.
func (k *Keeper) Hold(first int, limits sandbox.Limits, await func() (pid int, err error)) (release func(), err error) {
	found := k.parents.Load()
	if found == nil || limits.Processes == 0 && limits.MemoryMiB == 0 {
		_, err := await()
		return func() {}, err
	}
	made, err := found.make(limits)
	if err == nil {
		// Before a move the kernel waits for every CPU, some 10 ms, unless another has just been
		// made. A move to where first already is spends that wait while the worker loads.
		_ = write(found.own()+"/cgroup.procs", strconv.Itoa(first)) // it changes nothing
		var pid int
		if pid, err = await(); err != nil {
			return made.remove, err
		}
		err = made.add(pid)
	}
	if err != nil {
		return made.remove, fmt.Errorf("cannot limit its processes and memory: %w", err)
	}
	return made.remove, nil
}

func machineMiB() (ram, swap int) {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // it cannot fail, and zero would mean no limit
	unit := uint64(info.Unit)
	return int(uint64(info.Totalram) * unit >> 20), int(uint64(info.Totalswap) * unit >> 20) //nolint:unconvert // Their types vary by architecture.
}

// countsByNamespace reports whether this is Linux 5.14 or later.
func countsByNamespace() bool {
	var name unix.Utsname
	var major, minor int
	_ = unix.Uname(&name)
	_, _ = fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor) // if it is unreadable, it is old
	return major > 5 || major == 5 && minor >= 14
}

// exemptFromProcessLimit reports whether this is the machine's own root, who owns /proc.
func exemptFromProcessLimit() bool {
	var st unix.Stat_t
	return os.Getuid() == 0 && unix.Stat("/proc", &st) == nil && st.Uid == 0
}

// usersThreads counts what RLIMIT_NPROC would, outside a user namespace.
func usersThreads() (threads uint64) {
	entries, _ := os.ReadDir("/proc")
	uid := os.Getuid()
	for _, entry := range entries {
		var st unix.Stat_t
		if _, err := strconv.Atoi(entry.Name()); err == nil && unix.Stat("/proc/"+entry.Name()+"/task", &st) == nil && int(st.Uid) == uid {
			threads += uint64(st.Nlink) - 2 //nolint:unconvert // Its type varies by architecture.
		}
	}
	return threads
}
