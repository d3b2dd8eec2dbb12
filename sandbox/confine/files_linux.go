package confine

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/plan"
)

// The Landlock versions that brought something the walls depend on.
const (
	truncateABI   = 3
	threadSyncABI = 8
	unixSocketABI = 9
)

// Sets of Landlock's rights over files. None has RESOLVE_UNIX, so only sockets
// made inside the sandbox can be reached, and none makes a device.
const (
	list  = unix.LANDLOCK_ACCESS_FS_READ_DIR
	read  = unix.LANDLOCK_ACCESS_FS_READ_FILE | list
	run   = unix.LANDLOCK_ACCESS_FS_EXECUTE
	alter = unix.LANDLOCK_ACCESS_FS_WRITE_FILE | unix.LANDLOCK_ACCESS_FS_TRUNCATE
	write = alter | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_DIR | unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_SYM |
		unix.LANDLOCK_ACCESS_FS_MAKE_SOCK | unix.LANDLOCK_ACCESS_FS_MAKE_FIFO
	device = read | alter | unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	// ofFiles are the rights that apply to something other than a folder.
	ofFiles = (device | run | unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX) &^ list
)

// handled returns all that a ruleset refuses unless a rule allows it.
func handled(p plan.Plan) unix.LandlockRulesetAttr {
	var attr unix.LandlockRulesetAttr
	for _, step := range []struct {
		abi             int
		fs, net, scoped uint64
	}{
		{abi: 1, fs: unix.LANDLOCK_ACCESS_FS_REFER - 1},
		{abi: 2, fs: unix.LANDLOCK_ACCESS_FS_REFER},
		{abi: truncateABI, fs: unix.LANDLOCK_ACCESS_FS_TRUNCATE},
		{abi: 4, net: unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP},
		{abi: 5, fs: unix.LANDLOCK_ACCESS_FS_IOCTL_DEV},
		{abi: 6, scoped: unix.LANDLOCK_SCOPE_SIGNAL | unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET},
		{abi: unixSocketABI, fs: unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX},
		{abi: 10, net: unix.LANDLOCK_ACCESS_NET_BIND_UDP | unix.LANDLOCK_ACCESS_NET_CONNECT_SEND_UDP},
	} {
		if step.abi <= p.ABI {
			attr.Handled_access_fs |= step.fs
			attr.Handled_access_net |= step.net
			attr.Scoped |= step.scoped
		}
	}
	if p.Walls == plan.Namespaces {
		attr.Handled_access_net = 0 // its localhost is its own
	}
	if p.Loopback {
		attr.Handled_access_net &= unix.LANDLOCK_ACCESS_NET_CONNECT_TCP // the reaper's to do
	}
	return attr
}

// implied returns, by path, what a worker gets without a mount for it.
func implied(p plan.Plan, self string) map[string]uint64 {
	rights := map[string]uint64{}
	if p.Walls == plan.Namespaces {
		rights["/"] = list
	}
	if p.Grant.Exec {
		rights[self], rights["/proc"] = read|run, read
		for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty", "ptmx"} {
			rights["/dev/"+name] = device
		}
		// With no namespace it holds the user's terminals too, so only the shell gets it.
		if p.Walls == plan.Namespaces || p.Grant.Egress && !sandbox.IsApart(p.Grant) {
			rights["/dev/pts"] = device
		}
		if p.Walls == plan.Namespaces {
			rights["/dev/shm"] = read | write
		}
	}
	if p.Image {
		entries, _ := os.ReadDir("/") // with none, nothing runs
		for _, entry := range entries {
			// These are the engine's, not the image's.
			if !slices.Contains([]string{"dev", "proc", "run", "sys"}, entry.Name()) {
				rights["/"+entry.Name()] = read | run
			}
		}
	}
	if p.Grant.PrivateTmp && p.Walls == plan.Namespaces {
		rights["/tmp"] = read | write | run
	}
	return rights
}

// restrictFiles checks that the mounts are the files that the supervisor meant,
// and applies Landlock. Rules are made from descriptors, since go-landlock's
// would follow links.
func restrictFiles(p plan.Plan, self string) error {
	rules := ruleset{attr: handled(p)}
	// Version 1 refuses every rename between folders: too dear for a second wall.
	if p.ABI > 1 || p.Walls == plan.Alone {
		fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&rules.attr)), unsafe.Sizeof(rules.attr), 0)
		if errno != 0 {
			return fmt.Errorf("cannot make a Landlock ruleset: %w", errno)
		}
		defer unix.Close(int(fd))
		rules.fd = fd
	}
	for _, step := range p.Steps {
		if err := verify(step); err != nil {
			return err
		}
	}
	for _, m := range p.Grant.Mounts {
		if err := rules.mount(p, m); err != nil {
			return err
		}
	}
	if rules.fd == 0 {
		return nil
	}
	for path, rights := range implied(p, self) {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err == nil {
			err = rules.allow(fd, rights)
			unix.Close(fd)
		}
		if err != nil && !errors.Is(err, unix.ENOENT) {
			return fmt.Errorf("cannot grant %q: %w", path, err)
		}
	}
	if err := rules.enforce(p.ABI); err != nil {
		return fmt.Errorf("cannot apply Landlock: %w", err)
	}
	return nil
}

// verify checks that a step was carried out at its own path, and on the file that it named.
func verify(step plan.Step) error {
	shown, err := plan.Open(step.Path)
	if err != nil {
		return fmt.Errorf("%q was replaced while the sandbox was starting: %w", step.Path, err)
	}
	defer unix.Close(shown.FD)
	var fs unix.Statfs_t
	if err := unix.Fstatfs(shown.FD, &fs); err != nil {
		return err
	}
	switch {
	case step.Kind == plan.Bind && shown.ID == step.ID && !step.Writable && fs.Flags&unix.ST_RDONLY == 0:
		return fmt.Errorf("%q was not mounted read-only", step.Path)
	case step.Kind == plan.Bind && shown.ID == step.ID:
	case step.Kind == plan.Overlay && fs.Type == unix.OVERLAYFS_SUPER_MAGIC:
	case step.Kind == plan.Mask && (!step.IsDir || fs.Type == unix.TMPFS_MAGIC):
	default:
		return fmt.Errorf("%q was replaced while the sandbox was starting", step.Path)
	}
	return nil
}

// ruleset is a Landlock ruleset in the making. With no fd it takes no rules.
type ruleset struct {
	fd   uintptr
	attr unix.LandlockRulesetAttr
}

func (r *ruleset) mount(p plan.Plan, m sandbox.Mount) error {
	var rights uint64
	switch m.Access {
	case sandbox.ReadOnly:
		rights = read
	case sandbox.ReadWrite:
		rights = read | write
	default:
		return nil
	}
	if p.Grant.Exec {
		rights |= run
	}
	if m.Purpose == sandbox.ForSigning {
		rights |= unix.LANDLOCK_ACCESS_FS_RESOLVE_UNIX // the signer alone talks to the user's agents
	}
	if p.Walls == plan.Alone && (m.Upper != "" || m.Source != "" && m.Source != m.Path) {
		return fmt.Errorf("cannot grant %q: Landlock alone has no mounts", m.Path)
	}
	source, err := plan.Open(m.Path)
	if err != nil && m.Purpose == sandbox.ForDownloads {
		return nil
	} else if err != nil {
		return err
	}
	defer unix.Close(source.FD)
	if err := r.allow(source.FD, rights); err != nil {
		return fmt.Errorf("cannot grant %q: %w", m.Path, err)
	}
	return nil
}

func (r *ruleset) allow(fd int, rights uint64) error {
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil || r.fd == 0 {
		return err
	}
	if st.Mode&unix.S_IFMT != unix.S_IFDIR {
		rights &= ofFiles
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights & r.attr.Handled_access_fs, Parent_fd: int32(fd)}
	if _, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, r.fd, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0); errno != 0 {
		return errno
	}
	return nil
}

func (r *ruleset) enforce(abi int) error {
	if abi < threadSyncABI {
		return allThreads(unix.SYS_LANDLOCK_RESTRICT_SELF, r.fd, 0)
	}
	if _, _, errno := unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, r.fd, unix.LANDLOCK_RESTRICT_SELF_TSYNC, 0); errno != 0 {
		return errno
	}
	return nil
}
