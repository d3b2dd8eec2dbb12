package warden

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/workers/internal/scope"
)

// maxItem is the size of the largest hook that can be put back.
const maxItem = 64 << 20

// item is a file that tells git what to run, or a link that could. The zero value is none.
type item struct {
	// Sum is the SHA-256 of a file, and names its copy. It is "?" if the file cannot be read.
	Sum  string      `json:"sum,omitempty"`
	Mode fs.FileMode `json:"mode,omitempty"`
	Link string      `json:"link,omitempty"`
	// Shared says that a file has another name, through which git could be made to write it.
	Shared bool `json:"shared,omitempty"`
}

// isGitDir is looser than git's own test, and counts a .git that is only half made.
func isGitDir(dir string) bool {
	has := func(name string) bool { return lstat(filepath.Join(dir, name)).found }
	return lstat(dir).isDir() && (scope.IsGit(filepath.Base(dir)) || has("HEAD") && (has("commondir") || has("objects") && has("refs")))
}

// surveyor lists the items of one place, by their paths from it, and stamps all that it looks at.
type surveyor struct {
	top    string
	items  map[string]item
	stamps stamps
	// before is the previous survey, whose sums stand where their stamps hold.
	before *surveyor
}

// survey looks at a git folder, or else at all of a file or folder.
func survey(top string, gitDir bool, before *surveyor) *surveyor {
	s := &surveyor{top: top, items: map[string]item{}, stamps: stamps{}, before: before}
	s.visit(".", !gitDir)
	s.before = nil
	return s
}

// visit looks at one path. With all, every file counts; otherwise links, and the files that git obeys.
func (s *surveyor) visit(rel string, all bool) {
	path, name := filepath.Join(s.top, rel), strings.ToLower(filepath.ToSlash(rel))
	obeyed := all && !strings.HasSuffix(name, ".sample") || slices.Contains([]string{"config", "config.worktree", "commondir",
		"rebase-merge/git-rebase-todo", "rebase-merge/strategy", "rebase-apply/strategy", "sequencer/todo", "sequencer/opts"}, name)
	switch now := stampOf(path); {
	case now.isLink():
		target, _ := os.Readlink(path)
		s.items[rel], s.stamps[path] = item{Link: target}, now
	case now.isDir():
		if all || rel == "." || isControlFolder(name) && !isGitDir(path) {
			if s.stamps[path] = now; now.mode&0o500 != 0o500 {
				_ = os.Chmod(path, now.mode.Perm()|0o500) // failing, it is another user's
			}
			s.enter(rel, all || name == "hooks")
		}
	case now.isFile() && obeyed:
		if s.before != nil && !s.before.stamps[path].racy && s.before.stamps[path].status == now.status {
			s.items[rel] = s.before.items[rel]
		} else {
			s.items[rel] = item{Sum: sumOf(path, io.Discard), Mode: now.mode.Perm(), Shared: now.links > 1}
		}
		s.stamps[path] = now
	case rel == ".":
		s.stamps[path] = now
	}
}

func (s *surveyor) enter(rel string, all bool) {
	entries, _ := os.ReadDir(filepath.Join(s.top, rel))
	// Branches are many, and matter only as links.
	many := !all && (strings.HasPrefix(rel, "refs") || strings.HasPrefix(rel, "logs"))
	for _, entry := range entries {
		if !entry.Type().IsRegular() || !many && !strings.HasSuffix(entry.Name(), ".sample") {
			s.visit(filepath.Join(rel, entry.Name()), all)
		}
	}
}

// isControlFolder reports whether git reads orders from a folder, or writes through the names in it.
func isControlFolder(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return slices.Contains([]string{"hooks", "info", "logs", "refs", "modules", "worktrees", "rebase-merge", "rebase-apply", "sequencer"}, first)
}

// sumOf hashes a file while it copies it.
func sumOf(path string, to io.Writer) string {
	file, err := openFile(path)
	if err != nil {
		return "?"
	}
	defer file.Close()
	hash := sha256.New()
	if n, err := io.CopyBuffer(io.MultiWriter(hash, to), io.LimitReader(file, maxItem), make([]byte, 4<<10)); err != nil || n == maxItem {
		return "?"
	}
	return hex.EncodeToString(hash.Sum(nil))
}
