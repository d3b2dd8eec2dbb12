package warden

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/sandbox"
	folders "bulkhead/workers/internal/folder"
)

// fix is what must stand in an item's place: an earlier item, which may be none, or other content.
type fix struct {
	to      item
	content []byte
	detail  string
}

// judge returns nil if a changed item may stay.
func (k *keeper) judge(place, rel string, old, is item, isFolder, isNewPointer bool) *fix {
	back, name := &fix{to: old}, strings.ToLower(filepath.ToSlash(rel))
	isState := isFolder && (strings.HasPrefix(name, "rebase-") || strings.HasPrefix(name, "sequencer/"))
	switch {
	case is == item{} && (isState || isNewPointer || k.made):
		return nil
	case isNewPointer && is.Link == "" && k.harmlessPointer(place):
		return nil
	case !isFolder || is.Sum == "" || is.Sum == "?":
		return back
	}
	content, was := readSmall(filepath.Join(place, rel)), readSmall(k.store.copyOf(old.Sum))
	if sumBytes(content) != is.Sum || old.Link != "" {
		return back
	}
	mended, dropped := content, []string(nil)
	switch name {
	case "config", "config.worktree", "sequencer/opts":
		mended, dropped = k.mendConfig(place, content, was)
	case "rebase-merge/git-rebase-todo", "sequencer/todo":
		mended = harmlessSteps(content, was)
	case "rebase-merge/strategy", "rebase-apply/strategy":
		if !isStrategy(string(content)) {
			return back
		}
	case "commondir":
		if !harmlessCommon(place, content) {
			return back
		}
	default:
		return back
	}
	if bytes.Equal(mended, content) && !is.Shared {
		return nil
	}
	f := &fix{to: item{Sum: sumBytes(mended), Mode: is.Mode}, content: append([]byte{}, mended...)}
	if len(dropped) > 0 {
		f.detail = " (" + strings.Join(dropped, ", ") + ")"
	}
	return f
}

func sumBytes(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// mend sets an item aside and applies its fix. It returns what should be there, so that a failure is met again.
func (k *keeper) mend(path string, is item, f *fix) item {
	k.setAside(path, is)
	if err := k.replace(path, f); err != nil {
		k.notes = append(k.notes, fmt.Sprintf("cannot undo a command's change to %s: %v\nCheck that file before you run git there.", k.show(path), err))
	}
	if f.content != nil {
		_ = os.WriteFile(k.store.copyOf(f.to.Sum), f.content, 0o600) // keepCopy tries again
	}
	f.to.Shared = false
	return f.to
}

// setAside copies what a command wrote to where no git looks, and with no right to run.
func (k *keeper) setAside(path string, is item) {
	if is == (item{}) {
		return
	}
	if k.aside == "" {
		k.aside = filepath.Join(k.store.dir, "aside", time.Now().UTC().Format("20060102-150405-")+rand.Text()[:4])
	}
	names := k.tree.patterns.names(path)
	for i, name := range names {
		if strings.EqualFold(name, ".git") {
			names[i] = "dot-git"
		}
	}
	to := filepath.Join(k.aside, filepath.Join(names...)) + ".txt"
	// Failing to keep it is no reason to leave it in force.
	_ = os.MkdirAll(filepath.Dir(to), 0o700)
	if file, err := os.OpenFile(to, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600); err == nil {
		defer file.Close()
		if is.Link != "" {
			fmt.Fprintln(file, "a link to", is.Link)
		} else {
			sumOf(path, file)
		}
	}
}

// replace works from a granted folder, so that no link can lead it to the warden's own data.
func (k *keeper) replace(path string, f *fix) error {
	at := slices.IndexFunc(k.args.Scope.Write, func(top string) bool { return top != path && sandbox.Within(path, top) })
	if at < 0 {
		return fs.ErrPermission
	}
	root, err := os.OpenRoot(k.args.Scope.Write[at])
	if err != nil {
		return err
	}
	defer root.Close()
	rel, _ := filepath.Rel(root.Name(), path)
	dir := filepath.Dir(rel)
	if f.to != (item{}) {
		if info, err := root.Lstat(dir); err == nil && info.Mode().IsRegular() {
			_ = root.Rename(dir, dir+".set-aside-"+rand.Text()[:8])
		}
		_ = root.MkdirAll(dir, 0o777) // what follows says why not
	}
	if info, err := root.Stat(dir); err == nil && info.Mode()&0o700 != 0o700 {
		_ = root.Chmod(dir, info.Mode().Perm()|0o700)
	}
	if f.to == (item{}) {
		if err := root.Remove(rel); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if info, err := root.Lstat(rel); err == nil && info.IsDir() {
		_ = root.Rename(rel, rel+".set-aside-"+rand.Text()[:8])
	}
	temp := filepath.Join(dir, folders.NewDraft())
	if f.to.Link != "" {
		err = root.Symlink(f.to.Link, temp)
	} else {
		err = k.write(root, temp, f)
	}
	if err == nil {
		err = root.Rename(temp, rel)
	}
	if err != nil {
		// Nothing there is safer than what the command wrote.
		_, _ = root.Remove(temp), root.Remove(rel)
	}
	return err
}

func (k *keeper) write(root *os.Root, name string, f *fix) error {
	var content io.Reader = bytes.NewReader(f.content)
	if f.content == nil {
		kept, err := os.Open(k.store.copyOf(f.to.Sum))
		if err != nil {
			return errors.New("it was removed, since there is no copy of the earlier one")
		}
		defer kept.Close()
		content = kept
	}
	file, err := root.OpenFile(name, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Chmod(f.to.Mode), file.Close())
}

// keepCopy saves a file that may have to be put back, and reports whether it has that sum.
func (k *keeper) keepCopy(path, sum string) bool {
	if sum == "?" || lstat(k.store.copyOf(sum)).found {
		return true
	}
	file, err := os.CreateTemp(k.store.copyOf(""), "new")
	if err != nil {
		return false
	}
	same := sumOf(path, file) == sum
	return file.Close() == nil && same && os.Rename(file.Name(), k.store.copyOf(sum)) == nil
}
