//go:build amd64 || arm64

package confine

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/plan"
)

const newNamespace = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWNET | unix.CLONE_NEWPID |
	unix.CLONE_NEWIPC | unix.CLONE_NEWUTS | unix.CLONE_NEWCGROUP

// refusals lists the system calls that a worker under p may not make.
func refusals(p plan.Plan) []rule {
	rules := slices.Concat(
		// Other processes' memory and descriptors.
		[]rule{tracing(p)},
		refuse(unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD, unix.SYS_KCMP),
		// The user's keyrings, which no namespace hides.
		refuse(unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY),
		// Large parts of the kernel that builds do not need. io_uring would bypass this filter.
		refuse(unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER, unix.SYS_BPF,
			unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD, unix.SYS_FANOTIFY_INIT, unix.SYS_SYSLOG),
		// Rearranging the walls.
		refuse(unix.SYS_SETNS, unix.SYS_MOUNT, unix.SYS_UMOUNT2, unix.SYS_PIVOT_ROOT, unix.SYS_CHROOT, unix.SYS_OPEN_TREE,
			unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN, unix.SYS_FSPICK, unix.SYS_FSMOUNT, unix.SYS_MOUNT_SETATTR, unix.SYS_OPEN_BY_HANDLE_AT),
		// The machine itself.
		refuse(unix.SYS_INIT_MODULE, unix.SYS_FINIT_MODULE, unix.SYS_DELETE_MODULE, unix.SYS_KEXEC_LOAD, unix.SYS_KEXEC_FILE_LOAD,
			unix.SYS_REBOOT, unix.SYS_SWAPON, unix.SYS_SWAPOFF, unix.SYS_ACCT),
		[]rule{
			{call: unix.SYS_UNSHARE, when: hasAny(0, newNamespace)},
			{call: unix.SYS_CLONE, when: hasAny(0, newNamespace)},
			// A filter cannot read clone3's flags. Told that it is missing, programs use clone.
			{call: unix.SYS_CLONE3, result: fails(unix.ENOSYS)},
			// Typing into a terminal.
			{call: unix.SYS_IOCTL, when: oneOf(1, unix.TIOCSTI, unix.TIOCLINUX)},
		},
		loopbackOnly(p),
		[]rule{sockets(p)},
	)
	if !p.Grant.Exec {
		rules = slices.Concat(rules, refuse(unix.SYS_EXECVE, unix.SYS_EXECVEAT), refuse(oldForks...), []rule{
			{call: unix.SYS_CLONE, when: hasNone(0, unix.CLONE_THREAD)},
			// It would outlive the supervisor.
			{call: unix.SYS_PRCTL, when: oneOf(0, unix.PR_SET_PDEATHSIG)},
		})
	}
	if p.Walls == plan.Alone {
		rules = append(rules, withoutNamespaces(p)...)
	}
	return rules
}

// tracing leaves a debugger only the children that ask to be traced, and theirs. They are all
// under this filter, which the kernel applies to a call as the tracer has left it.
func tracing(p plan.Plan) rule {
	if p.Grant.Trace {
		return rule{call: unix.SYS_PTRACE, when: oneOf(0, unix.PTRACE_ATTACH, unix.PTRACE_SEIZE)}
	}
	return rule{call: unix.SYS_PTRACE}
}

// filtersAfterTracer reports whether a kernel of this release is 4.8 or later.
func filtersAfterTracer(release string) bool {
	var major, minor int
	_, _ = fmt.Sscanf(release, "%d.%d", &major, &minor) // what cannot be read counts as old
	return major > 4 || major == 4 && minor >= 8
}

func sockets(p plan.Plan) rule {
	switch {
	case p.Walls == plan.Namespaces:
		// Some other families, such as vsock, reach past a network namespace.
		return rule{call: unix.SYS_SOCKET, when: noneOf(0, unix.AF_UNIX, unix.AF_INET, unix.AF_INET6, unix.AF_NETLINK)}
	case p.ABI >= unixSocketABI:
		// Landlock's own network rules miss MPTCP, ICMP and a listen without a bind.
		return rule{call: unix.SYS_SOCKET, when: noneOf(0, unix.AF_UNIX)}
	}
	return rule{call: unix.SYS_SOCKET}
}

// loopbackOnly has the reaper make every internet socket and every connection, and closes the ways around it.
func loopbackOnly(p plan.Plan) []rule {
	if !p.Loopback {
		return nil
	}
	internet := oneOf(0, unix.AF_INET, unix.AF_INET6)
	return []rule{
		{call: unix.SYS_SOCKET, when: internet, result: unix.SECCOMP_RET_USER_NOTIF},
		{call: unix.SYS_CONNECT, result: unix.SECCOMP_RET_USER_NOTIF},
		// A datagram socket could send to any name without a call to connect.
		{call: unix.SYS_SOCKET, when: oneOf(0, unix.AF_UNIX), and: oneOf(1, unix.SOCK_STREAM, unix.SOCK_SEQPACKET).masked(0xf), result: unix.SECCOMP_RET_ALLOW},
		// Dev servers list the machine's addresses, and fail if they cannot.
		{call: unix.SYS_SOCKET, when: oneOf(0, unix.AF_NETLINK), and: oneOf(2, unix.NETLINK_ROUTE), result: unix.SECCOMP_RET_ALLOW},
		// Once the reaper's listener is closed, a later one could let any socket through.
		{call: unix.SYS_SECCOMP, when: hasAny(1, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)},
		// Fast Open connects without a call to connect.
		{call: unix.SYS_SENDTO, when: hasAny(3, unix.MSG_FASTOPEN), result: fails(unix.EOPNOTSUPP)},
		{call: unix.SYS_SENDMSG, when: hasAny(2, unix.MSG_FASTOPEN), result: fails(unix.EOPNOTSUPP)},
		{call: unix.SYS_SENDMMSG, when: hasAny(3, unix.MSG_FASTOPEN), result: fails(unix.EOPNOTSUPP)},
		{call: unix.SYS_SETSOCKOPT, when: oneOf(1, unix.IPPROTO_TCP), and: oneOf(2, unix.TCP_FASTOPEN_CONNECT), result: fails(unix.EOPNOTSUPP)},
		// Joining a multicast group sends reports to the network, and options can name a route.
		{call: unix.SYS_SETSOCKOPT, when: oneOf(1, unix.IPPROTO_IP), and: oneOf(2, unix.IP_OPTIONS,
			unix.IP_ADD_MEMBERSHIP, unix.IP_ADD_SOURCE_MEMBERSHIP, unix.MCAST_JOIN_GROUP, unix.MCAST_JOIN_SOURCE_GROUP)},
		// It would share a port with one of the user's servers. Many set it by habit, so it is ignored.
		{call: unix.SYS_SETSOCKOPT, when: oneOf(1, unix.SOL_SOCKET), and: oneOf(2, unix.SO_REUSEPORT), result: fails(0)},
	}
}

// withoutNamespaces closes what Landlock leaves open to the host.
func withoutNamespaces(p plan.Plan) []rule {
	rules := slices.Concat(
		refuse(unix.SYS_SHMGET, unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGGET, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL,
			unix.SYS_SEMGET, unix.SYS_SEMOP, unix.SYS_SEMTIMEDOP, unix.SYS_SEMCTL, unix.SYS_MQ_OPEN, unix.SYS_MQ_UNLINK),
		[]rule{
			// A limit on another process's time is a way to kill it.
			{call: unix.SYS_PRLIMIT64, when: noneOf(0, 0)},
			{call: unix.SYS_SOCKETPAIR, when: noneOf(0, unix.AF_UNIX)},
		},
	)
	if p.ABI < unixSocketABI {
		// Half of a datagram pair can send to any named socket.
		rules = append(rules, rule{call: unix.SYS_SOCKETPAIR, when: noneOf(1, unix.SOCK_STREAM, unix.SOCK_SEQPACKET).masked(0xf)})
	}
	if p.ABI < truncateABI {
		rules = append(rules, refuse(unix.SYS_TRUNCATE)...)
	}
	// Landlock does not guard modes, owners, times or attributes.
	if !slices.ContainsFunc(p.Grant.Mounts, func(m sandbox.Mount) bool { return m.Access == sandbox.ReadWrite }) {
		rules = slices.Concat(rules, refuse(oldMetadata...), refuse(
			unix.SYS_FCHMOD, unix.SYS_FCHMODAT, unix.SYS_FCHMODAT2, unix.SYS_FCHOWN, unix.SYS_FCHOWNAT, unix.SYS_UTIMENSAT,
			unix.SYS_SETXATTR, unix.SYS_LSETXATTR, unix.SYS_FSETXATTR, unix.SYS_SETXATTRAT,
			unix.SYS_REMOVEXATTR, unix.SYS_LREMOVEXATTR, unix.SYS_FREMOVEXATTR, unix.SYS_REMOVEXATTRAT))
	}
	return rules
}
