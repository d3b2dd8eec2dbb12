package files

import (
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

func TestAWorkerKilledWhileWritingLeavesNothing(t *testing.T) {
	stage := func(path string, fill func(*os.File) error) error {
		folder, err := os.Open(path)
		must(t, err)
		defer folder.Close()
		return stageUnnamed(folder, "temp", 0o600, fill)
	}
	if path := os.Getenv(childVariable); path != "" {
		t.Fatal(stage(path, func(file *os.File) error {
			_, err := file.WriteString("half")
			return errors.Join(err, unix.Kill(os.Getpid(), unix.SIGKILL))
		}))
	}
	b := newBench(t)
	if err := stage(b.outside, (*os.File).Sync); errors.Is(err, errors.ErrUnsupported) {
		t.Skip("the temp folder's file system has no O_TMPFILE")
	}
	b.holdsOnly(b.outside, "temp")
	if err := child(t, b.Workspace).Run(); err == nil || err.Error() != "signal: killed" {
		t.Fatalf("the child ended with %v", err)
	}
	b.holdsOnly(".")
}

func TestExtendedAttributesStay(t *testing.T) {
	b := newBench(t)
	path := b.put("f", "one")
	if err := unix.Setxattr(path, "user.note", []byte("kept"), 0); err != nil {
		t.Skip("the temp folder's file system has no extended attributes: ", err)
	}
	b.ok(b.edit("f", "one", "two"))
	value := make([]byte, 4)
	if _, err := unix.Getxattr(path, "user.note", value); err != nil || string(value) != "kept" {
		t.Errorf("got %q, %v", value, err)
	}
}
