//go:build unix

package files

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func (b *bench) stat(name string) fs.FileInfo {
	info, err := os.Lstat(b.path(name))
	must(b, err)
	return info
}

func TestTheLinkTheModeAndTheOwnerStay(t *testing.T) {
	b := newBench(t)
	path := b.put("bin/run", "echo one\n")
	must(t, os.Chmod(path, 0o750))
	_ = os.Chown(path, 1234, 5678) // Only root can; for others the owner to keep is their own.
	b.link("go.sh", "bin/run")
	was := b.stat(path).Sys().(*syscall.Stat_t)
	b.ok(b.edit("go.sh", "one", "two"))
	b.ok(b.write("go.sh", "echo three\n"))
	b.holds(path, "echo three\n")
	now := b.stat(path).Sys().(*syscall.Stat_t)
	if b.stat("go.sh").Mode().Type() != fs.ModeSymlink || b.stat(path).Mode() != 0o750 || now.Uid != was.Uid || now.Gid != was.Gid {
		t.Errorf("now %v, %d:%d", b.stat(path).Mode(), now.Uid, now.Gid)
	}
}

func TestAHardLinkCarriesNoWriteOutOfTheScope(t *testing.T) {
	b := newBench(t)
	other := b.put(filepath.Join(b.outside, "store"), "one")
	must(t, os.Link(other, b.path("f")))
	b.ok(b.edit("f", "one", "two"), "hard links")
	b.holds("f", "two")
	b.holds(other, "one")
}

func TestAReadOnlyFileIsRefused(t *testing.T) {
	b := newBench(t)
	must(t, os.Chmod(b.put("f", "one"), 0o444))
	b.refused(b.write("f", "two"), "read-only", "chmod")
	must(t, os.Chmod(b.path("f"), 0o644))
	b.ok(b.write("f", "two"))
}

func TestFIFOsAndDevicesAreRefusedWithoutBlocking(t *testing.T) {
	b := newBench(t)
	must(t, unix.Mkfifo(b.path(instructionsName), 0o644))
	b.Read, b.Write = append(b.Read, "/dev/zero"), append(b.Write, "/dev/zero")
	for path, kind := range map[string]string{instructionsName: "FIFO", "/dev/zero": "device"} {
		b.refused(b.read(path), kind)
		b.refused(b.list(path), kind)
		b.refused(b.write(path, "x"), kind)
		b.refused(b.force(path, "x"), kind)
	}
	b.ok(b.list(""), "(FIFO)")
	b.warns("FIFO")
}

const childVariable = "BULKHEAD_FILES_TEST_CHILD"

// child is this test again in a process of its own, with a value in childVariable.
func child(t *testing.T, value string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), childVariable+"="+value)
	return cmd
}

// A limit on file size fails a write part-way, as a full disk does. It holds for a whole process.
func TestAFullDiskLeavesTheOldFile(t *testing.T) {
	if os.Getenv(childVariable) == "" {
		if out, err := child(t, "full").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	b := newBench(t)
	b.put("f", "old")
	single := b.put(filepath.Join(b.outside, "single"), "old")
	b.Read, b.Write = append(b.Read, single), append(b.Write, single)
	var limit unix.Rlimit
	must(t, unix.Getrlimit(unix.RLIMIT_FSIZE, &limit))
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1000, Max: limit.Max}))
	large := strings.Repeat("x", 5000)
	for _, name := range []string{"f", single, "new/folder/f"} {
		b.refused(b.write(name, large), "too large")
	}
	b.holds("f", "old")
	b.holds(single, "old")
	b.holdsOnly(".", "f")
	must(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &limit))
	b.ok(b.write("f", large))
}
