//go:build unix

package managed

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const rightWay = "It and its folders should belong to root, with modes 644 and 755."

func usualPlace() (string, error) {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/Bulkhead/policy.toml", nil
	}
	return "/etc/bulkhead/policy.toml", nil
}

// absent refuses a policy's folder from which the user may have taken it, or that is a link to nowhere.
func absent(file string) error {
	if _, err := os.Lstat(filepath.Dir(file)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return guarded(filepath.Dir(file))
}

// guarded checks path and each folder above it, and the same for where each link among them leads.
func guarded(path string) error {
	for ; ; path = filepath.Dir(path) {
		info, err := os.Stat(path) // which also ends a loop of links
		if err != nil {
			return err
		}
		// Root can write anything, and is the administrator. Access sees groups and access lists.
		user := os.Geteuid()
		if stat, ok := info.Sys().(*syscall.Stat_t); !ok || info.Mode()&0o002 != 0 || user != 0 && (int(stat.Uid) == user || unix.Access(path, unix.W_OK) == nil) {
			return fmt.Errorf("you can change %s", path)
		}
		if target, err := os.Readlink(path); err == nil {
			if !filepath.IsAbs(target) {
				dir, _ := filepath.EvalSymlinks(filepath.Dir(path)) // Stat has passed through it
				target = filepath.Join(dir, target)
			}
			if err := guarded(filepath.Clean(target)); err != nil {
				return err
			}
		}
		if path == "/" {
			return nil
		}
	}
}
