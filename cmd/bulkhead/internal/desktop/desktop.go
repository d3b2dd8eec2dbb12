// Package desktop reaches what the user has outside any sandbox: Bulkhead's own
// folders, the editor and the clipboard. A worker can write the workspace, so
// no program is taken from it or started in it.
package desktop

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/supervisor/api/client"
)

// ConfigDir is Bulkhead's folder of settings. It may not exist.
func ConfigDir() (string, error) { return client.OwnDir(os.Getenv, "XDG_CONFIG_HOME", ".config") }

// StateDir is Bulkhead's folder of state. It may not exist.
func StateDir() (string, error) { return client.OwnDir(os.Getenv, "XDG_STATE_HOME", ".local/state") }

// CacheDir is Bulkhead's folder of caches. It may not exist.
func CacheDir() (string, error) { return client.OwnDir(os.Getenv, "XDG_CACHE_HOME", ".cache") }

// DataDir holds what Bulkhead has installed for the user. It may not exist.
func DataDir() (string, error) { return client.OwnDir(os.Getenv, "XDG_DATA_HOME", ".local/share") }

// Expand replaces a leading ~/ with the user's home.
func Expand(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return filepath.Join(home, path[2:])
	}
	return path
}

// Inside reports whether an absolute path lies in the workspace, or leads through it by way of links.
func Inside(workspace, path string) bool {
	root, err := os.Stat(workspace)
	if err != nil || !filepath.IsAbs(workspace) { // HOST:DIR holds nothing of this machine's
		return false
	}
	for range 40 {
		for at := filepath.Clean(path); ; at = filepath.Dir(at) {
			for _, dir := range []string{at, resolve(at)} {
				if rel, err := filepath.Rel(resolve(workspace), dir); err == nil && filepath.IsLocal(rel) {
					return true
				}
			}
			if info, err := os.Stat(at); err == nil && os.SameFile(root, info) {
				return true
			}
			if at == filepath.Dir(at) {
				break
			}
		}
		target, err := os.Readlink(path)
		if err != nil {
			return false
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(resolve(filepath.Dir(path)), target)
		}
		path = target
	}
	return true
}

func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// Command finds a program outside the workspace, and gives it a PATH and a working folder outside it too.
func Command(ctx context.Context, workspace, name string, args ...string) (*exec.Cmd, error) {
	usable := func(path string) bool { return filepath.IsAbs(path) && !Inside(workspace, path) }
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !usable(dir) })
	candidates := []string{Expand(name)}
	if filepath.Base(name) == name {
		candidates = nil
		for _, dir := range dirs {
			candidates = append(candidates, filepath.Join(dir, name))
		}
	}
	for _, candidate := range candidates {
		if path, err := exec.LookPath(candidate); err == nil && usable(path) {
			cmd := exec.CommandContext(ctx, path, args...)
			cmd.Dir = string(filepath.Separator)
			cmd.Env = append(cmd.Environ(), "PATH="+strings.Join(dirs, string(filepath.ListSeparator)))
			return cmd, nil
		}
	}
	return nil, fmt.Errorf("there is no program %s outside the workspace", name)
}
