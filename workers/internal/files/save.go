package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"bulkhead/workers/internal/folder"
	"bulkhead/workers/internal/scope"
)

var errChanged = errors.New("it has changed since the preview\nNothing was written. Read it again.")

// save puts the new bytes on disk, whole or not at all.
func (c *change) save(ctx context.Context) error {
	var original *os.File
	var err error
	if c.place.Info != nil {
		// A rename asks only the folder. This asks whether the file itself may be changed.
		if original, err = c.place.Open(os.O_WRONLY); err != nil {
			return err
		}
		defer original.Close()
	}
	switch {
	case !c.place.Alone:
		err = c.place.MakeFolders(func() error { return c.replace(ctx, original) })
	case original != nil:
		err = rewrite(original, c.old, c.fresh)
	default:
		err = errors.New("it does not exist, and its folder may not be written")
	}
	if err != nil {
		return c.place.Fail(err)
	}
	return nil
}

// replace fills a temp file beside the target, and renames it into place.
func (c *change) replace(ctx context.Context, original *os.File) error {
	dir, temp := c.place.Dir, folder.NewDraft()
	opened, err := dir.Open(".")
	if err != nil {
		return err
	}
	defer opened.Close()
	mode := fs.FileMode(0o666)
	if original != nil {
		mode = 0o600 // Private until it has the original's owner and mode.
	}
	var lost []string
	fill := func(file *os.File) (err error) {
		if _, err = file.Write(c.fresh); err == nil && original != nil {
			lost, err = inherit(file, original)
		}
		if err == nil {
			err = file.Sync()
		}
		if err != nil {
			return fmt.Errorf("%w\nNothing was changed.", scope.Cause(err))
		}
		return ctx.Err()
	}
	err = stageUnnamed(opened, temp, mode, fill)
	if errors.Is(err, errors.ErrUnsupported) {
		err = stageNamed(dir, temp, mode, fill)
	}
	if err == nil {
		err = c.unchanged()
	}
	if err == nil {
		if original != nil {
			original.Close() // Windows replaces no file that is open.
		}
		err = folder.Rename(dir, temp, c.place.Name)
	}
	if err != nil {
		_ = folder.Remove(dir, temp) // It may never have had a name.
		return err
	}
	c.notes = append(c.notes, lost...)
	_ = opened.Sync() // The change is made by now, and some systems cannot sync a folder.
	return nil
}

func stageNamed(dir *os.Root, temp string, mode fs.FileMode, fill func(*os.File) error) error {
	file, err := dir.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err := fill(file); err != nil {
		file.Close()
		return err
	}
	return file.Close()
}

// unchanged checks that nobody has saved the file while the temp file was being synced.
func (c *change) unchanged() error {
	was := c.place.Info
	now, err := c.place.Dir.Lstat(c.place.Name)
	switch {
	case was == nil && errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case was == nil || !os.SameFile(was, now) || was.Size() != now.Size() || !was.ModTime().Equal(now.ModTime()):
		return errChanged
	}
	return nil
}

// rewrite changes a file in place, for when it was granted without its folder.
// It grows the file first, so that a full disk stops it before an old byte is lost.
func rewrite(file *os.File, old, fresh []byte) error {
	shared := min(len(old), len(fresh))
	_, err := file.WriteAt(fresh[shared:], int64(shared))
	if err != nil {
		return errors.Join(scope.Cause(err), file.Truncate(int64(len(old))))
	}
	if _, err = file.WriteAt(fresh[:shared], 0); err == nil {
		err = file.Truncate(int64(len(fresh)))
	}
	if err != nil {
		_, undo := file.WriteAt(old, 0)
		return errors.Join(scope.Cause(err), undo, file.Truncate(int64(len(old))))
	}
	return file.Sync()
}
