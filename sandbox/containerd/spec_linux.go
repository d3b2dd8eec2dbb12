package containerd

import (
	"fmt"

	"github.com/containerd/containerd/v2/contrib/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"

	"bulkhead/sandbox/internal/container"
)

// cpuPeriod is the time over which a quota is counted, in microseconds.
const cpuPeriod = 100_000

// runtimeSpec translates box. countsSwap says that the kernel can limit memory and swap together. It is pure.
func runtimeSpec(box container.Box, countsSwap bool) *specs.Spec {
	user := specs.User{UID: uint32(box.UID), GID: uint32(box.GID)}
	for _, group := range box.Groups {
		user.AdditionalGids = append(user.AdditionalGids, uint32(group))
	}
	spec := &specs.Spec{
		Version:  "1.0.2", // it uses nothing later, and older runtimes check
		Hostname: box.Hostname,
		Root:     &specs.Root{Path: box.Root(), Readonly: true},
		// The worker takes its environment and folder from its plan, so the daemon stores neither.
		Process: &specs.Process{Args: box.Args, Cwd: "/", User: user, NoNewPrivileges: true, Capabilities: &specs.LinuxCapabilities{}},
		Mounts:  mounts(box),
		Linux: &specs.Linux{
			// Relative, so that it lies with the daemon's own and leaves no parent behind.
			CgroupsPath:       box.Name,
			Resources:         resources(box, countsSwap),
			RootfsPropagation: "rprivate",
			// Root needs no capability to write the kernel's settings, or to read these.
			ReadonlyPaths: []string{"/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"},
			MaskedPaths:   []string{"/proc/acpi", "/proc/asound", "/proc/kcore", "/proc/keys", "/proc/latency_stats", "/proc/sched_debug", "/proc/scsi", "/proc/timer_list"},
		},
	}
	if box.Image.ID != "" {
		spec.Root.Path = "rootfs" // where the daemon mounts the snapshot
	}
	for _, kind := range []specs.LinuxNamespaceType{specs.PIDNamespace, specs.NetworkNamespace, specs.MountNamespace,
		specs.IPCNamespace, specs.UTSNamespace, specs.CgroupNamespace} {
		spec.Linux.Namespaces = append(spec.Linux.Namespaces, specs.LinuxNamespace{Type: kind})
	}
	// An allowlist, from the first instruction. The worker adds the filter that every backend has.
	spec.Linux.Seccomp = seccomp.DefaultProfile(spec)
	return spec
}

func mounts(box container.Box) []specs.Mount {
	all := []specs.Mount{
		{Destination: "/proc", Type: "proc", Source: "proc", Options: []string{"nosuid", "nodev", "noexec"}},
		{Destination: "/dev", Type: "tmpfs", Source: "tmpfs", Options: []string{"ro", "nosuid", "noexec", "mode=755", "size=64k"}},
	}
	temp := func(path string) specs.Mount {
		// The user's own, since runc gives it the mode of the folder that it covers.
		options := []string{"nosuid", "nodev", "mode=1777", fmt.Sprint("uid=", box.UID), fmt.Sprint("gid=", box.GID)}
		if box.Limits.TempMiB > 0 {
			options = append(options, fmt.Sprintf("size=%dm", box.Limits.TempMiB))
		}
		return specs.Mount{Destination: path, Type: "tmpfs", Source: "tmpfs", Options: options}
	}
	if box.Exec {
		all = append(all, temp("/dev/shm"), specs.Mount{Destination: "/dev/pts", Type: "devpts", Source: "devpts",
			Options: []string{"nosuid", "noexec", "newinstance", "ptmxmode=0666", "mode=0620"}})
	}
	if box.PrivateTmp {
		all = append(all, temp("/tmp"))
	}
	for _, bind := range box.Binds {
		access := "ro"
		if bind.Writable {
			access = "rw"
		}
		all = append(all, specs.Mount{Destination: bind.Path, Type: "bind", Source: bind.Source, Options: []string{"rbind", "rprivate", "nosuid", "nodev", access}})
	}
	return all
}

func resources(box container.Box, countsSwap bool) *specs.LinuxResources {
	limits := &specs.LinuxResources{
		// The runtime then allows the harmless ones.
		Devices: []specs.LinuxDeviceCgroup{{Allow: false, Access: "rwm"}},
		Pids:    &specs.LinuxPids{Limit: new(int64(box.Limits.Processes))},
		Memory:  &specs.LinuxMemory{Limit: new(int64(box.Limits.MemoryMiB) << 20)},
	}
	if countsSwap {
		limits.Memory.Swap = limits.Memory.Limit // which is the sum of both
	}
	if box.CPUs > 0 {
		limits.CPU = &specs.LinuxCPU{Period: new(uint64(cpuPeriod)), Quota: new(int64(box.CPUs) * cpuPeriod)}
	}
	return limits
}
