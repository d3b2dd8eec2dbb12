// Package survey finds the facts of this machine that every local backend
// shares. It trusts the query and the system's folders, and nothing in a place
// where a worker can write. It runs toolchains only to learn their registries.
package survey

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"bulkhead/policy"
	"bulkhead/sandbox"
)

// Facts answers q, and makes the project's private folders. It leaves Isolation
// to the backend. Its errors are faults of the query.
func Facts(q sandbox.Query) (sandbox.Facts, error) {
	q = nativeQuery(q)
	f := sandbox.Facts{OS: runtime.GOOS, UserHome: lookup(q.Environ, "HOME")}
	q.AllowRead, q.AllowWrite = withSaved(&f, q.AllowRead, q.SavedRead), withSaved(&f, q.AllowWrite, q.SavedWrite)
	for _, step := range []func(*sandbox.Facts, sandbox.Query) error{
		roots, written, worktree, own, private, data, store, variables, operatingSystem, repositories, identity, toolchains,
	} {
		if err := step(&f, q); err != nil {
			return sandbox.Facts{}, err
		}
	}
	return f, nil
}

// withSaved adds the saved paths that exist. One that is gone gives nothing, and must not keep every later session from starting.
func withSaved(f *sandbox.Facts, paths, saved []string) []string {
	for _, path := range saved {
		if _, err := os.Lstat(path); err != nil {
			f.Gone = append(f.Gone, path)
		} else {
			paths = append(slices.Clip(paths), path)
		}
	}
	return paths
}

// roots resolves the paths that the user grants.
func roots(f *sandbox.Facts, q sandbox.Query) error {
	if info, err := os.Stat(q.Program); err != nil || !info.Mode().IsRegular() || !filepath.IsAbs(q.Program) {
		return fmt.Errorf("cannot find the worker program %q\nInstall Bulkhead's programs side by side.", q.Program)
	}
	if err := os.MkdirAll(q.CacheDir, 0o700); err != nil {
		return fmt.Errorf("cannot make the cache folder: %w\nSet XDG_CACHE_HOME to a folder that you can write.", err)
	}
	var writable []string
	for _, path := range append([]string{q.Workspace, q.CacheDir}, q.AllowWrite...) {
		if real, err := Resolve(path, nil); err == nil {
			writable = append(writable, real)
		}
	}
	var failed error
	resolve := func(what, path string) string {
		real, err := Resolve(path, writable)
		if err == nil {
			err = tooGeneral(real)
		}
		if err != nil && failed == nil {
			failed = fmt.Errorf("cannot use %s %q: %w", what, path, err)
		}
		// The user will go on using the name that they gave.
		if err == nil && path != q.CacheDir && !strings.Contains(path, "..") {
			addLink(f, filepath.Clean(path), real)
		}
		return real
	}
	f.Workspace = resolve("the workspace", q.Workspace)
	f.CacheDir = resolve("the cache folder", q.CacheDir)
	for _, path := range q.AllowRead {
		f.AllowRead = append(f.AllowRead, resolve("the --allow-read path", path))
	}
	for _, path := range q.AllowWrite {
		f.AllowWrite = append(f.AllowWrite, resolve("the --allow-write path", path))
	}
	if failed == nil && !isDir(f.Workspace) {
		return fmt.Errorf("cannot use the workspace %q: it is not a folder", q.Workspace)
	}
	return failed
}

// tooGeneral refuses the paths that nobody may grant.
func tooGeneral(real string) error {
	if len(real) == len(`C:\`) && filepath.VolumeName(real) != "" {
		return errors.New("it is a whole drive\nName a narrower folder.")
	}
	if real == "/" || real == "/dev" || sandbox.Within(real, "/proc", "/dev/pts") {
		return errors.New("it holds other processes or their terminals\nName a narrower folder.")
	}
	return nil
}

// own finds what has to be done to keep workers from Bulkhead's own paths.
func own(f *sandbox.Facts, q sandbox.Query) error {
	writable := append([]string{f.Workspace}, f.AllowWrite...)
	f.Own = []string{f.CacheDir}
	for _, path := range append([]string{q.Program}, q.Own...) {
		real, err := Resolve(path, writable)
		switch {
		case err == nil:
			f.Own = append(f.Own, real)
			// A mask is lost when the host replaces the file, as a rebuild does.
			if dir := filepath.Dir(real); path == q.Program && !slices.Contains(writable, dir) {
				f.Frozen = append(f.Frozen, dir)
			}
		case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission):
			return fmt.Errorf("cannot protect Bulkhead's own path %q: %w", path, err)
		case slices.Contains(writable, real):
			return fmt.Errorf("cannot protect Bulkhead's own path %q: it does not exist, and a worker could make it in %q\n"+
				"Make it first, or choose a narrower workspace or --allow-write path.", path, real)
		case sandbox.Within(real, writable...):
			// Mounting over the missing path would leave a placeholder there.
			f.Frozen = append(f.Frozen, real)
		}
	}
	for _, path := range slices.Concat(writable, f.AllowRead) {
		if sandbox.Within(path, f.Own...) {
			return fmt.Errorf("cannot grant %q: it is one of Bulkhead's own paths, or lies in one\n"+
				"No worker may reach Bulkhead's programs, settings, state or keys. Choose another path.", path)
		}
	}
	return nil
}

// private makes the project's folders. A worker gets each of them but not its
// parent, so it cannot swap one for a link.
func private(f *sandbox.Facts, q sandbox.Query) error {
	session := cmp.Or(q.Session, "none")
	if !filepath.IsLocal(session) || session == "." || filepath.Base(session) != session {
		return fmt.Errorf("cannot use %q as a session's name", session)
	}
	project := projectDir(f.CacheDir, f.Workspace)
	// A worktree builds with its project's caches.
	f.Home, f.Temp = filepath.Join(projectDir(f.CacheDir, cmp.Or(f.Origin, f.Workspace)), "home"), filepath.Join(project, "tmp")
	f.Scratch = filepath.Join(project, "scratch", session)
	for _, dir := range []string{f.Home, f.Temp, f.Scratch} {
		err := os.MkdirAll(dir, 0o700)
		if err == nil {
			_, err = Resolve(dir, f.Writable())
		}
		if err != nil {
			return fmt.Errorf("cannot make the project's private folder: %w", err)
		}
	}
	return nil
}

func projectDir(cache, workspace string) string {
	sum := sha256.Sum256([]byte(workspace))
	return filepath.Join(cache, hex.EncodeToString(sum[:10]))
}

// data makes the folders of the workers that keep something.
func data(f *sandbox.Facts, q sandbox.Query) (err error) {
	if q.DataDir == "" {
		return nil
	}
	if f.Data = q.DataDir; q.Worktree != "" { // it is removed with the worktree
		f.Data = filepath.Join(f.DataOf(policy.Worktrees()), q.Worktree)
	}
	for _, row := range policy.Internal() {
		if err == nil && row.Extras.Has(policy.Data) {
			err = os.MkdirAll(f.DataOf(row), 0o700)
		}
	}
	if err == nil {
		f.Data, err = Resolve(f.Data, f.Writable())
	}
	if err != nil {
		return fmt.Errorf("cannot make the project's data folder: %w", err)
	}
	return nil
}

// variables picks what the shell gets of the user's environment.
func variables(f *sandbox.Facts, q sandbox.Query) error {
	for _, name := range q.AllowEnv {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			name, _, _ = strings.Cut(name, "=")
			return fmt.Errorf("cannot use --allow-env %q: it takes a variable's name alone\nExport the value first.", name)
		}
	}
	// LC_* is not taken whole: ssh users pass secrets in such names.
	harmless := []string{"USER", "LOGNAME", "TZ", "LANG", "LANGUAGE", "LC_ALL", "LC_COLLATE", "LC_CTYPE",
		"LC_MESSAGES", "LC_MONETARY", "LC_NUMERIC", "LC_TIME"}
	for _, entry := range q.Environ {
		switch name, _, _ := strings.Cut(entry, "="); {
		case slices.Contains(q.AllowEnv, name):
			f.AllowEnv = append(f.AllowEnv, entry)
		case slices.Contains(harmless, name):
			f.Env = append(f.Env, entry)
		}
	}
	for _, name := range q.AllowEnv {
		if !slices.ContainsFunc(f.AllowEnv, func(entry string) bool { return strings.HasPrefix(entry, name+"=") }) {
			f.Unset = append(f.Unset, name)
		}
	}
	// A sandbox has the system's folders, whatever the user's PATH says.
	f.Path = append(SearchPath(q.Environ), filepath.SplitList(usualPath)...)
	return nil
}
