package harness

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// OnWindows is New for the tests that are written for Windows. Its user has Windows' variables in place of Unix's.
func OnWindows(t testing.TB) *User {
	t.Helper()
	bin := os.Getenv(BinVariable)
	if bin == "" {
		built.once.Do(func() { built.err = build() })
		Must(t, built.err)
		bin = built.dir
	}
	u := newUser(t, bin)
	u.Env = slices.DeleteFunc(u.Env, func(entry string) bool {
		return strings.HasPrefix(entry, "HOME=") || strings.HasPrefix(entry, "TMPDIR=") || strings.HasPrefix(entry, "PATH=")
	})
	temp := filepath.Join(u.Root, "tmp")
	u.Env = append(u.Env, "Path="+os.Getenv("PATH"), "USERPROFILE="+u.Home, "TEMP="+temp, "TMP="+temp,
		"APPDATA="+filepath.Join(u.Home, `AppData\Roaming`), "LOCALAPPDATA="+filepath.Join(u.Home, `AppData\Local`))
	for _, name := range []string{"SystemRoot", "ProgramFiles", "PATHEXT"} {
		u.Env = append(u.Env, name+"="+os.Getenv(name))
	}
	return u
}

// removeAll goes by path, since os.RemoveAll fails under Wine 8. A process that is ending holds its folder a little longer.
func removeAll(root string) (err error) {
	for deadline := time.Now().Add(patience / 16); ; time.Sleep(100 * time.Millisecond) {
		var paths []string
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
			paths = append(paths, path)
			return nil
		})
		for _, path := range slices.Backward(paths) {
			err = os.Remove(path)
		}
		if err == nil || time.Now().After(deadline) {
			return err
		}
	}
}
