package sandboxtest_test

import (
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/local"
)

// machineVar names the machine that a copy of this program is imitating.
const machineVar = "SANDBOXTEST_MACHINE"

// missingCalls lists, by machine, the system calls that fail there.
var missingCalls = map[string][]uint32{
	"RHEL 8": {unix.SYS_LANDLOCK_CREATE_RULESET, unix.SYS_LANDLOCK_ADD_RULE, unix.SYS_LANDLOCK_RESTRICT_SELF,
		unix.SYS_PIDFD_OPEN, unix.SYS_PIDFD_SEND_SIGNAL, unix.SYS_PIDFD_GETFD, unix.SYS_OPENAT2, unix.SYS_CLONE3, unix.SYS_CLOSE_RANGE,
		unix.SYS_FACCESSAT2, unix.SYS_FCHMODAT2, unix.SYS_MOUNT_SETATTR, unix.SYS_OPEN_TREE, unix.SYS_MOVE_MOUNT, unix.SYS_FSOPEN},
	"container": {unix.SYS_PIDFD_GETFD},
}

// imitate runs a command with a machine's missing calls.
func imitate(machine string, command []string) error {
	filter := []unix.SockFilter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS}}
	for _, call := range missingCalls[machine] {
		filter = append(filter, unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ, K: call, Jf: 1},
			unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)})
	}
	filter = append(filter, unix.SockFilter{Code: unix.BPF_RET, K: unix.SECCOMP_RET_ALLOW})
	runtime.LockOSThread()
	if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
		return err
	}
	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	if _, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, 0, uintptr(unsafe.Pointer(&program))); errno != 0 {
		return errno
	}
	return unix.Exec(command[0], command, append(os.Environ(), machineVar+"="+machine))
}

func onMachine(t *testing.T, machine, tests string) {
	self, err := os.Executable()
	must(t, err)
	again(t, nil, []string{self, "imitate", machine}, tests)
}

func TestKernelWithNoLandlockPidfdOrOpenat2(t *testing.T) {
	if os.Getenv(machineVar) == "" {
		t.Parallel()
		onMachine(t, "RHEL 8", "^TestSuiteOnNamespaces$|^"+t.Name()+"$")
		return
	}
	// bwrap 0.12 needs openat2, and earlier ones do not. Which this is, bwrap itself says.
	want := "bwrap"
	if out, err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").CombinedOutput(); err == nil {
		TestSuiteOnBwrap(t)
	} else if errors.Is(err, exec.ErrNotFound) {
		lacking(t, err)
	} else {
		want = "namespaces"
		_, _, err := local.Choose(t.Context(), "bwrap", query(t))
		if _, ok := errors.AsType[*sandbox.Unavailable](err); !ok || !strings.Contains(err.Error(), "needs a newer kernel") {
			t.Errorf("bwrap says %q, and choosing it gave %v", out, err)
		}
	}
	for _, mode := range []string{"auto", "on"} {
		b, facts := choose(t, mode, query(t))
		if b.Name() != want || facts.Isolation.Strength != sandbox.Full || strings.Contains(strings.Join(facts.Isolation.Layers, " "), "Landlock") {
			t.Errorf("%s chose %s, not %s, or claims wrongly: %+v", mode, b.Name(), want, facts.Isolation)
		}
	}
	if _, _, err := local.Choose(t.Context(), "landlock", query(t)); err == nil || !strings.Contains(err.Error(), "no Landlock") {
		t.Errorf("landlock gave %v", err)
	}
}

func TestLandlockWhereDescriptorsCannotBeBorrowed(t *testing.T) {
	t.Parallel()
	onMachine(t, "container", "^TestSuiteOnLandlock$/^ABI_4$")
}

func TestCacheFolderOnAnOverlay(t *testing.T) {
	if dir := os.Getenv("SANDBOXTEST_OVERLAY"); dir != "" {
		eachMode(t, modes[:2], func(t *testing.T, mode string) {
			q := query(t)
			q.CacheDir = dir
			if _, facts := choose(t, mode, q); facts.Can.Overlays || !facts.Can.Mounts {
				t.Errorf("it claims %+v", facts.Can)
			}
		})
		return
	}
	dir := tempDir(t)
	outer := []string{realBwrap(t), "--unshare-user", "--dev-bind", "/", "/", "--overlay-src", dir, "--tmp-overlay", dir}
	if err := exec.Command(outer[0], append(outer[1:], "true")...).Run(); err != nil {
		lacking(t, errors.New("this bwrap has no overlays"))
	}
	again(t, nil, outer, "^"+t.Name()+"$", "SANDBOXTEST_OVERLAY="+dir)
}

// overlaid starts a shell with an overlay of source at /warm.
func overlaid(t *testing.T, mode, source, upper string) sandbox.Process {
	q := query(t)
	b, facts := choose(t, mode, q)
	if !facts.Can.Overlays {
		lacking(t, errors.New("there are no overlays here"))
	}
	spec := shellSpec(q, facts)
	spec.Grant.Mounts = append(spec.Grant.Mounts, sandbox.Mount{Path: "/warm", Source: source, Upper: upper, Access: sandbox.ReadWrite})
	return start(t, b, spec)
}

func TestOverlayThatTheKernelRefusesIsAPlainFolder(t *testing.T) {
	eachMode(t, modes[:2], func(t *testing.T, mode string) {
		source, upper := tempDir(t)+"/a,b:c d", tempDir(t)
		write(t, source+"/old", "")
		sh(t, overlaid(t, mode, source, tempDir(t)), "test -e /warm/old && touch /warm/new")
		// The mark of changes that a crash may have torn.
		write(t, upper+"/0/work/work/incompat/volatile/dirty", "")
		sh(t, overlaid(t, mode, source, upper), "test ! -e /warm/old && touch /warm/new")
		host(t, source, "test ! -e new")
	})
}

func TestMountsInsideAGrantedFolder(t *testing.T) {
	if dir := os.Getenv("SANDBOXTEST_SUBMOUNT"); dir != "" {
		eachMode(t, modes[:2], func(t *testing.T, mode string) {
			q := query(t)
			q.AllowRead = []string{dir}
			host(t, dir, "touch 'in side/file'")
			sh(t, startShell(t, mode, q), "cd "+dir+" && cat 'in side/file' && ! chmod 600 'in side/file'")
			sh(t, overlaid(t, mode, dir, tempDir(t)), "touch /warm/new && test ! -e '/warm/in side'")
		})
		return
	}
	dir := tempDir(t)
	again(t, nil, []string{realBwrap(t), "--unshare-user", "--dev-bind", "/", "/", "--tmpfs", dir + "/in side"}, "^"+t.Name()+"$", "SANDBOXTEST_SUBMOUNT="+dir)
}
