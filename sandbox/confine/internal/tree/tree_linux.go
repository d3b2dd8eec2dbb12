package tree

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox/internal/mounts"
	"bulkhead/sandbox/internal/plan"
)

// stage is where the new root is put together: a folder that every machine has, and no grant.
const stage = "/dev"

var devices = []string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}

// builder stops at its first error. It uses only calls that Linux 4.18 has.
type builder struct {
	err  error
	host []mounts.Mount
	// opened holds the host's files by path, from before the stage covered any.
	opened map[string]plan.Source
	// unsealed lists the empty folders to make read-only, once all mount points are made.
	unsealed []string
}

// Build moves this process, and its parent in the namespace, into the tree that p describes.
func Build(p plan.Plan) error {
	// Later mounts on the host would arrive writable.
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("cannot change mounts in a user namespace: %w", err)
	}
	b := &builder{opened: map[string]plan.Source{}}
	defer b.close()
	b.host, b.err = mounts.Read("/proc/self/mountinfo")
	program, err := filepath.EvalSymlinks(p.Program)
	b.err = cmp.Or(b.err, err)
	b.open(program)
	b.open(devices...)
	for _, step := range p.Steps {
		b.open(step.Source, step.Upper, step.Work)
		if b.err == nil && step.Source != "" && b.opened[step.Source].ID != step.ID {
			return fmt.Errorf("%q was replaced while the sandbox was starting", step.Source)
		}
	}

	b.emptyFolder("/")
	b.system(p)
	for _, step := range p.Steps {
		b.step(step)
	}
	for _, link := range p.Grant.Links {
		b.link(link.Path, link.Target)
	}
	b.bind(program, plan.Inside(p.Program), unix.MS_RDONLY|unix.MS_NODEV)
	for _, path := range b.unsealed {
		b.restrict(path, unix.MS_RDONLY)
	}
	if b.err != nil {
		return b.err
	}
	// The old root lands on top of the new one, and is taken off.
	if err := cmp.Or(unix.Chdir(stage), unix.PivotRoot(".", ".")); err != nil {
		return fmt.Errorf("cannot change the root: %w", err)
	}
	return cmp.Or(unix.Unmount(".", unix.MNT_DETACH), unix.Chdir("/"), raiseLoopback())
}

// system mounts what a grant implies.
func (b *builder) system(p plan.Plan) {
	// A container may allow namespaces yet refuse the /proc that a shell needs.
	if p.Grant.Exec || p.Probe {
		// Read-only, since root needs no capability to write the kernel's settings.
		b.mount("proc", "/proc", unix.MS_RDONLY|unix.MS_NOEXEC|unix.MS_NODEV, "")
	}
	temp := fmt.Sprintf("mode=0755,size=%dm", p.Grant.Limits.TempMiB)
	if p.Grant.Limits.TempMiB == 0 {
		temp = "mode=0755"
	}
	if p.Grant.Exec {
		for _, device := range devices {
			b.bind(device, device, 0)
		}
		b.mount("devpts", "/dev/pts", unix.MS_NOEXEC, "newinstance,ptmxmode=0666,mode=620")
		b.mount("tmpfs", "/dev/shm", unix.MS_NODEV, temp)
		for name, target := range map[string]string{"ptmx": "pts/ptmx", "fd": "/proc/self/fd",
			"stdin": "/proc/self/fd/0", "stdout": "/proc/self/fd/1", "stderr": "/proc/self/fd/2"} {
			b.link("/dev/"+name, target)
		}
	}
	if p.Grant.PrivateTmp {
		b.mount("tmpfs", "/tmp", unix.MS_NODEV, temp)
	}
	if p.TryOverlay && b.err == nil {
		b.err = cmp.Or(os.Mkdir(stage+"/l", 0o700), os.Mkdir(stage+"/u", 0o700), os.Mkdir(stage+"/w", 0o700))
		b.overlay("/overlay", stage+"/l", stage+"/u", stage+"/w")
	}
}

func (b *builder) step(s plan.Step) {
	switch {
	case s.Kind == plan.Overlay:
		b.overlay(s.Path, byFD(b.opened[s.Source]), byFD(b.opened[s.Upper]), byFD(b.opened[s.Work]))
	case s.Kind == plan.Bind && s.Writable:
		b.bind(s.Source, s.Path, unix.MS_NODEV)
	case s.Kind == plan.Bind:
		b.bind(s.Source, s.Path, unix.MS_NODEV|unix.MS_RDONLY)
	case s.IsDir:
		b.emptyFolder(s.Path)
	default:
		// Devices are off on this mount, so opening it fails rather than reads as empty.
		b.bind("/dev/null", s.Path, unix.MS_NODEV|unix.MS_RDONLY)
	}
}

func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return fmt.Errorf("cannot set up localhost: %w", err)
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err == nil {
		request.SetUint16(unix.IFF_UP)
		err = unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
	}
	if err != nil {
		return fmt.Errorf("cannot set up localhost: %w", err)
	}
	return nil
}
