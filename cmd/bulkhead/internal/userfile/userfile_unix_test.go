//go:build unix

package userfile

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func addLine(_ string, content []byte) ([]byte, error) { return append(content, "#\n"...), nil }

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestChangesGoThroughALinkOneAtATime(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", dir)
	check(t, os.Mkdir(dir+"/bulkhead", 0o700), os.Symlink("../yet-to-be.toml", dir+"/bulkhead/config.toml"))
	var changes sync.WaitGroup
	errs := make([]error, 16)
	for i := range errs {
		changes.Go(func() { errs[i] = Change(addLine) })
	}
	changes.Wait()
	content, err := os.ReadFile(dir + "/yet-to-be.toml")
	if check(t, append(errs, err)...); string(content) != strings.Repeat("#\n", len(errs)) {
		t.Errorf("got %q", content)
	}
}

func TestAFailureLeavesTheFile(t *testing.T) {
	if os.Getenv("USERFILE_TEST_ALONE") == "" { // the limit below must not reach go test's own log
		alone := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		alone.Env, alone.Stdout = append(os.Environ(), "USERFILE_TEST_ALONE=1"), t.Output()
		check(t, alone.Run())
		return
	}
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	file, err := Path()
	var usual unix.Rlimit
	check(t, err, Change(addLine), unix.Getrlimit(unix.RLIMIT_FSIZE, &usual))

	// The write stops halfway, as on a full disk.
	check(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 32 << 10, Max: usual.Max}))
	full := Change(func(string, []byte) ([]byte, error) { return make([]byte, 60<<10), nil })
	check(t, unix.Setrlimit(unix.RLIMIT_FSIZE, &usual), os.Chmod(file, 0o444))
	readOnly := Change(addLine)

	content, _ := os.ReadFile(file)
	if files, _ := os.ReadDir(filepath.Dir(file)); !errors.Is(full, unix.EFBIG) || readOnly == nil || string(content) != "#\n" || len(files) != 1 {
		t.Errorf("got %v and %v, with %q in %v", full, readOnly, content, files)
	}
}
