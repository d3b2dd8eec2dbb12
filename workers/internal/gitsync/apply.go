package gitsync

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"bulkhead/sandbox/scrub"
	"bulkhead/sandbox/stamp"
	"bulkhead/workers/internal/scope"
)

// applying is one offer on its way into the user's repository.
type applying struct {
	*applier
	*users
	offer offer
	pack  *os.File
	// kinds has the type of each object that the offer names.
	kinds map[string]string
	// folders holds the refs that stay, and with a slash their folders.
	folders map[string]bool
	// matched is the version of the user's index that says what the private one does.
	matched string
}

// apply takes an offer in an order that a kill can cut anywhere: objects, the index, refs, HEAD, the stash, state.
func (a *applying) apply(ctx context.Context) (reply answer, seen stamp.Stamp, err error) {
	if a.offer.Problem != "" {
		return reply, seen, errors.New(a.offer.Problem)
	}
	// Until the private side has taken the answer, the two are not known to agree.
	if err := errors.Join(os.RemoveAll(a.own(a.users, ".seen")), os.RemoveAll(a.empty), os.Mkdir(a.empty, 0o700)); err != nil {
		return reply, seen, err
	}
	a.matched = a.offer.RealIndex
	journal := a.own(a.users, ".applying")
	a.unlock(ctx, journal)
	if !a.offer.empty() {
		if err = os.WriteFile(journal, nil, 0o600); err != nil {
			return reply, seen, err
		}
		defer os.Remove(journal)
		for _, step := range []func(context.Context) error{a.storeObjects, a.check, a.applyIndex, a.retryRefs, a.applyStash, a.applyState} {
			if err := step(ctx); err != nil {
				return reply, seen, err
			}
		}
	}
	return a.answer(ctx)
}

// unlock clears the locks and drafts of an applier that was killed. Git itself holds a ref's lock only for a moment.
func (a *applying) unlock(ctx context.Context, journal string) {
	began, err := os.Lstat(journal)
	if err != nil {
		return
	}
	_ = os.RemoveAll(a.incoming())
	for _, name := range slices.Concat(stateFiles, stateFolders, []string{nextIndex}) {
		_, _ = os.RemoveAll(a.at(name+draft)), os.RemoveAll(a.at(name+draft+"-old"))
	}
	if ours, err := os.Lstat(a.at(nextIndex)); err == nil {
		if held, err := os.Lstat(a.at("index.lock")); err == nil && os.SameFile(ours, held) {
			_ = os.Remove(a.at("index.lock")) // git will name one that stays
		}
		_ = os.Remove(a.at(nextIndex))
	}
	locks := map[string]fs.FileInfo{}
	add := func(path string, _ fs.DirEntry, _ error) error {
		if !strings.HasSuffix(path, ".lock") && path != a.shared("packed-refs.new") {
			return nil
		}
		if info, err := os.Lstat(path); err == nil && !info.ModTime().Before(began.ModTime()) {
			locks[path] = info
		}
		return nil
	}
	for _, root := range []string{a.shared("refs"), a.shared(stashLog + ".lock"), a.shared("packed-refs.lock"), a.shared("packed-refs.new"), a.at("HEAD.lock")} {
		_ = filepath.WalkDir(root, add)
	}
	for path, info := range locks {
		if !retry(ctx, time.Until(info.ModTime().Add(patience)), func() bool {
			now, err := os.Lstat(path)
			return err != nil || !now.ModTime().Equal(info.ModTime())
		}) {
			_ = os.Remove(path)
		}
	}
	_ = os.Remove(journal)
}

// check refuses an offer that git itself would not have made.
func (a *applying) check(ctx context.Context) (err error) {
	o := a.offer
	// needs says which type each object must have. Any will do for a tag.
	var needs [][2]string
	if o.Head.Old != o.Head.New {
		if !a.validHead(o.Head.New) {
			return fmt.Errorf("%.60q cannot be HEAD", o.Head.New)
		} else if a.isID(o.Head.New) {
			needs = append(needs, [2]string{o.Head.New, "commit"})
		}
	}
	for _, c := range o.Refs {
		remote := strings.HasPrefix(c.Name, "refs/remotes/") && strings.HasPrefix(c.New, symbolic+"refs/remotes/")
		switch {
		case !validRef(c.Name), c.New != "" && !a.validValue(c.New):
			return fmt.Errorf("%.100q cannot be set to %.60q", c.Name, c.New)
		case strings.HasPrefix(c.New, symbolic) && !remote:
			a.offer.Refs = slices.DeleteFunc(slices.Clone(a.offer.Refs), func(other change) bool { return other.Name == c.Name })
			a.note("%q was not carried over: it is a symbolic ref", c.Name)
		case a.isID(c.New) && strings.HasPrefix(c.Name, "refs/heads/"):
			needs = append(needs, [2]string{c.New, "commit"})
		case a.isID(c.New):
			needs = append(needs, [2]string{c.New, ""})
		}
	}
	for _, s := range o.Add {
		needs = append(needs, [2]string{s.ID, "commit"})
	}
	for _, c := range o.Index {
		if !validPath(c.Path) {
			return fmt.Errorf("%.100q cannot be staged", c.Path)
		}
		for _, s := range c.New.Stages {
			if s != (slot{}) && (len(s.ID) != a.width/2 || !slices.Contains([]uint32{modeFile, modeProgram, modeLink, modeGitlink}, s.Mode)) {
				return fmt.Errorf("%.100q cannot be staged with mode %o", c.Path, s.Mode)
			} else if s.Mode != 0 && s.Mode != modeGitlink && !c.New.Intent && !c.Old.same(c.New) {
				needs = append(needs, [2]string{hex.EncodeToString([]byte(s.ID)), "blob"})
			}
		}
	}
	var ids []string
	for _, need := range needs {
		if !a.isID(need[0]) {
			return fmt.Errorf("%.70q is not an object's name", need[0])
		}
		ids = append(ids, need[0])
	}
	if a.kinds, err = a.folder.kinds(ctx, ids); err != nil {
		return err
	}
	for _, need := range needs {
		if kind := a.kinds[need[0]]; kind == "" || need[1] != "" && kind != need[1] {
			return fmt.Errorf("the object %s is missing, or of the wrong type", need[0])
		}
	}
	return nil
}

func validPath(path string) bool {
	return !strings.Contains(path, "\x00") && !slices.ContainsFunc(strings.Split(path, "/"), func(name string) bool {
		return name == "" || name == "." || name == ".." || scope.IsGit(name)
	})
}

// retryRefs looks again if the user's git moved a ref meanwhile.
func (a *applying) retryRefs(ctx context.Context) (err error) {
	for range 3 {
		if a.folders = nil; a.offer.Head.Old == a.offer.Head.New && len(a.offer.Refs) == 0 {
			return nil
		}
		if err = a.applyRefs(ctx); err == nil {
			break
		}
	}
	return err
}

func (a *applying) applyStash(ctx context.Context) error {
	has, err := a.stash()
	drop := without(has, without(has, a.offer.Drop))
	for _, s := range drop {
		if err == nil {
			err = a.backUp(ctx, "stash: "+s.Message, s.ID)
		}
	}
	if err != nil {
		return err
	}
	return a.restash(ctx, drop, a.offer.Add)
}

func (a *applying) applyState(context.Context) error {
	has, err := a.state()
	if err != nil {
		return err
	}
	for _, c := range a.offer.State {
		if err := a.checkState(c.Name, c.New); err != nil {
			return fmt.Errorf("%.40q cannot be carried over: %w", c.Name, err)
		}
		if shownState(c.Name, has[c.Name]) == c.Old {
			if err := a.writeState(c.Name, c.New); err != nil {
				return err
			}
		}
	}
	return nil
}

// shownState takes the tokens out of the files in which git writes a remote's address.
func shownState(name, value string) string {
	if name == "FETCH_HEAD" || name == "MERGE_MSG" && strings.HasPrefix(value, present+"Merge ") {
		return scrub.URLs(value)
	}
	return value
}

// answer reads the repository as it now stands.
func (a *applying) answer(ctx context.Context) (reply answer, seen stamp.Stamp, err error) {
	// `git commit -a` moves the branch before it puts the index in place.
	retry(ctx, patience/10, func() bool { return !exists(a.at("index.lock")) })
	paths := map[string]string{}
	var more []string
	for _, name := range copied {
		if paths[name] = a.shared(name); name == "info/sparse-checkout" {
			paths[name] = a.at(name)
		}
		more = append(more, paths[name])
	}
	seen = a.stamp(more...)
	if reply.Values, err = a.values(); err != nil {
		return reply, seen, err
	}
	for name, value := range reply.Values.State {
		reply.Values.State[name] = shownState(name, value)
	}
	reply.Copies = map[string]string{}
	for name, path := range paths {
		set(reply.Copies, name, readText(path))
	}
	index, err := a.wholeIndex(ctx, filepath.Join(a.data, "index"))
	if reply.RealIndex = index.version(); reply.RealIndex != a.matched {
		reply.Index = &index
	}
	return reply, seen, err
}
