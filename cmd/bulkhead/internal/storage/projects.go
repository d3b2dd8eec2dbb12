package storage

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"bulkhead/airgap"
	"bulkhead/cmd/bulkhead/internal/desktop"
	"bulkhead/cmd/bulkhead/internal/history"
	"bulkhead/sandbox/filelock"
	"bulkhead/workers/sdk/plain"
)

// markFile, in a project's folder, holds the workspace's path. Each console that works there keeps it locked.
const markFile = "workspace"

// Project is a workspace that Bulkhead has been used in.
type Project struct {
	Workspace string    `json:"workspace"`
	Used      time.Time `json:"used"`
	// Sessions counts its conversations.
	Sessions int `json:"sessions"`
	// Gone says that its folder no longer exists.
	Gone bool `json:"gone"`
}

// folders returns a workspace's folders in Bulkhead's state and cache, as the supervisor names them.
func folders(workspace string) (state, cache string, err error) {
	state, noState := desktop.StateDir()
	cache, noCache := desktop.CacheDir()
	sum := sha256.Sum256([]byte(workspace))
	return filepath.Join(state, "projects", hex.EncodeToString(sum[:16])), filepath.Join(cache, hex.EncodeToString(sum[:10])), cmp.Or(noState, noCache)
}

func openMark(state string) (*os.File, error) {
	if err := os.MkdirAll(state, 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(filepath.Join(state, markFile), os.O_RDWR|os.O_CREATE, 0o600)
}

// Occupy makes a workspace known, and keeps Clean away from its project until the file is closed.
// workspace is absolute and free of links, or is HOST:DIR.
func Occupy(workspace string) (*os.File, error) {
	state, _, err := folders(workspace)
	if err != nil {
		return nil, err
	}
	mark, err := openMark(state)
	if err != nil {
		return nil, err
	}
	if err := filelock.Lock(mark, filelock.Shared); err != nil {
		return nil, errors.Join(err, mark.Close())
	}
	_, _ = mark.WriteString(workspace) // on a full disk the lock still counts
	return mark, nil
}

// Projects lists the workspaces in which a sandbox has run, the one used last first.
func Projects() ([]Project, error) {
	all, err := known()
	return slices.DeleteFunc(all, func(p Project) bool {
		state, _, _ := folders(p.Workspace)
		return p.Sessions == 0 && missing(filepath.Join(state, "data"))
	}), err
}

func known() ([]Project, error) {
	state, err := desktop.StateDir()
	if err != nil {
		return nil, err
	}
	found := map[string]Project{}
	note := func(workspace string, used time.Time, sessions int) {
		p := found[workspace]
		if used.After(p.Used) {
			p.Used = used.UTC()
		}
		found[workspace] = Project{workspace, p.Used, p.Sessions + sessions, gone(workspace)}
	}
	for _, folder := range inside(filepath.Join(state, "projects")) {
		workspace, _ := plain.ReadFile(filepath.Join(folder, markFile), 128<<10)
		// The folder's name proves that the path is whole.
		if own, _, _ := folders(string(workspace)); own == folder {
			note(string(workspace), written(filepath.Join(folder, markFile)), 0)
		}
	}
	sessions, err := history.List("")
	for _, s := range sessions {
		if filepath.IsAbs(s.Workspace) || remote(s.Workspace) {
			note(s.Workspace, s.Updated, 1)
		}
	}
	all := []Project{}
	for _, p := range found {
		all = append(all, p)
	}
	slices.SortFunc(all, func(a, b Project) int { return cmp.Or(b.Used.Compare(a.Used), cmp.Compare(a.Workspace, b.Workspace)) })
	return all, err
}

// remote reports whether a workspace is HOST:DIR.
func remote(workspace string) bool {
	_, err := airgap.ParseTarget(workspace)
	return err == nil && !filepath.IsAbs(workspace)
}

// gone is never true of a folder on another host, since that cannot be seen from here.
func gone(workspace string) bool { return !remote(workspace) && missing(workspace) }

func missing(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func written(path string) (at time.Time) {
	if info, err := os.Lstat(path); err == nil {
		at = info.ModTime()
	}
	return at
}

// inside lists the paths in a folder, and none for a link or what cannot be read.
func inside(folder string) (paths []string) {
	if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
		return nil
	}
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(folder, entry.Name()))
	}
	return paths
}
