package reach

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"bulkhead/sandbox"
)

// findSSH returns the first ssh on path that no tool can have put there.
func findSSH(path string, writable []string) (string, error) {
	writable = slices.Clone(writable)
	for _, dir := range writable {
		if real, err := filepath.EvalSymlinks(dir); err == nil {
			writable = append(writable, real)
		}
	}
	for _, dir := range filepath.SplitList(cmp.Or(path, "/usr/local/bin:/usr/bin:/bin")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if program, err := exec.LookPath(filepath.Join(dir, "ssh")); err == nil && !passesThrough(program, writable, 40) {
			return program, nil
		}
	}
	return "", &Failure{text: "there is no ssh on PATH\nInstall OpenSSH's client. One in a relative folder, or where a tool can write, is not used."}
}

// passesThrough reports whether path, or a link on the way to it, lies in one of places.
func passesThrough(path string, places []string, links int) bool {
	for at := path; at != filepath.Dir(at); at = filepath.Dir(at) {
		parent, err := filepath.EvalSymlinks(filepath.Dir(at))
		if err != nil || links == 0 {
			return true
		}
		entry := filepath.Join(parent, filepath.Base(at))
		info, err := os.Lstat(entry)
		if err != nil || sandbox.Within(entry, places...) {
			return true
		}
		if info.Mode()&fs.ModeSymlink != 0 {
			target, err := os.Readlink(entry)
			if !filepath.IsAbs(target) {
				target = filepath.Join(parent, target)
			}
			if err != nil || passesThrough(target, places, links-1) {
				return true
			}
		}
	}
	return false
}
