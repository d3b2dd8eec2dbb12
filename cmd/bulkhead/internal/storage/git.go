package storage

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxStamp = 16 << 20

// stamp is how the shell found its private git folder when nothing in it was left to carry over.
type stamp struct {
	Version int    `json:"version"`
	Marks   []mark `json:"marks"`
}

// mark is one path, as the sandbox names it. A missing one has no time.
type mark struct {
	Path string `json:"path"`
	Time int64  `json:"time"`
	Size int64  `json:"size"`
}

// synchronised reports whether a repository's private folder is known to hold nothing that the user's lacked.
func synchronised(repository string) bool {
	path := filepath.Join(repository, "private")
	if entries, err := os.ReadDir(path); errors.Is(err, fs.ErrNotExist) || err == nil && len(entries) == 0 {
		return true
	}
	private, err := os.OpenRoot(path)
	if err != nil {
		return false
	}
	defer private.Close()
	// These may hold work that never crosses.
	for _, name := range []string{"rebase-apply", "rebase-merge", "sequencer", "BISECT_START", "shallow"} {
		if _, err := private.Lstat(name); err == nil {
			return false
		}
	}
	return readStamp(private).holds(private)
}

func readStamp(private *os.Root) (s stamp) {
	const name = "bulkhead/seen"
	if info, err := private.Lstat(name); err != nil || !info.Mode().IsRegular() {
		return s
	}
	file, err := private.Open(name)
	if err != nil {
		return s
	}
	defer file.Close()
	if json.NewDecoder(io.LimitReader(file, maxStamp)).Decode(&s) != nil {
		return stamp{}
	}
	return s
}

func (s stamp) holds(private *os.Root) bool {
	// One mark shows where the sandbox had the folder.
	const base = "bulkhead/base"
	at := slices.IndexFunc(s.Marks, func(m mark) bool { return strings.HasSuffix(m.Path, "/"+base) })
	if s.Version != 1 || at < 0 {
		return false
	}
	mounted := strings.TrimSuffix(s.Marks[at].Path, base)
	return !slices.ContainsFunc(s.Marks, func(m mark) bool {
		name, within := strings.CutPrefix(m.Path, mounted)
		now := mark{Path: m.Path}
		if info, err := private.Lstat(name); err == nil {
			now.Time, now.Size = info.ModTime().UnixNano(), info.Size()
		}
		return within && now != m
	})
}
