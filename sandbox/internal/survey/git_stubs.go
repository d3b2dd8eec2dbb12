package survey

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"bulkhead/sandbox"
)

// A folder of stubs with more files than this, or larger ones, stays read-only.
const maxStubs, maxStub = 100, 64 << 10

// stubsOf names the folder that husky fills at each install, if hooks is one of husky's.
func stubsOf(hooks string) string {
	switch filepath.Base(hooks) {
	case "_":
		return hooks
	case ".husky": // before version 9
		return from(hooks, "_")
	}
	return ""
}

// makeStubs makes that folder for a mount, as a new worktree has none.
func (s *repoSurvey) makeStubs(tree, stubs string) {
	if parent := s.follow(filepath.Dir(stubs), "."); parent != "" && s.open(parent) && sandbox.Within(parent, tree) {
		makeUnder(parent, filepath.Join(parent, "_"))
	}
}

// copyStubs gives the shell a copy that it may write, so that `npm install` passes.
// The user's git never looks there.
func copyStubs(r *sandbox.Repo, to string) {
	if r.Stubs == "" || os.MkdirAll(to, 0o700) != nil {
		return
	}
	real, err := os.OpenRoot(r.Stubs)
	if err != nil {
		return
	}
	defer real.Close()
	copied, err := os.OpenRoot(to)
	if err != nil {
		return
	}
	defer copied.Close()
	entries := firstEntries(r.Stubs, maxStubs+1)
	if len(entries) > maxStubs {
		return
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() || copyStub(real, copied, entry.Name()) != nil {
			return
		}
	}
	for _, entry := range firstEntries(to, maxStubs) {
		if _, err := real.Lstat(entry.Name()); len(entries) > 0 && errors.Is(err, fs.ErrNotExist) {
			_ = copied.RemoveAll(entry.Name()) // what stays can run only in the sandbox
		}
	}
	r.OwnStubs = to
}

func copyStub(real, copied *os.Root, name string) error {
	file, err := real.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || info.Size() > maxStub {
		return errors.Join(err, fs.ErrInvalid)
	}
	text, err := io.ReadAll(io.LimitReader(file, maxStub))
	if err != nil {
		return err
	}
	mode := info.Mode().Perm()&0o100 | 0o600
	if has, err := copied.Lstat(name); err == nil && has.Mode()&(fs.ModeType|0o700) == mode && holds(copied, name, string(text)) {
		return nil
	}
	if err := copied.RemoveAll(name); err != nil {
		return err
	}
	// A command may be at work in the folder, so the file must be one made here.
	fresh, err := copied.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = fresh.Write(text)
	return errors.Join(err, fresh.Close())
}
