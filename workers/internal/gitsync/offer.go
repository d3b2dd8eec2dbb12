package gitsync

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// round is one exchange, as the exporter sees it.
type round struct {
	base base
	// sent and index are the private repository as it was offered.
	sent  values
	index indexFile
	offer offer
	// wanted is the input of pack-objects, and notes all that the user should know of.
	wanted string
	notes  []string
	// held lists the refs that cannot cross.
	held []string
}

// begin works out what to offer.
func (p *private) begin(ctx context.Context) (r round, err error) {
	r.base = p.loadBase()
	idle := holds(&p.seen, p.own("seen"))
	// A folder that a command has wrecked is made again. It must not read as the deletion of everything.
	if r.base.Version == 0 || !exists(p.at("HEAD")) || !exists(p.at("refs")) || !exists(p.at("objects")) {
		r.base, idle = base{}, false
	}
	if r.base.Version == 0 && p.repo.Prefix != "" {
		r.offer.Notes = []string{fmt.Sprintf("git in the sandbox can read the history of all of %q, not only of the workspace\n"+
			"That includes every committed or staged file outside it.", p.repo.Tree)}
	}
	if err := p.furnish(ctx, &r); err != nil || r.base.Version == 0 {
		return r, err
	}
	// Git writes the index before the branch, so this order never shows a commit without its entries.
	if r.sent, err = p.values(); err != nil {
		return r, err
	}
	old, err := readIndex(p.own("index"))
	if err != nil {
		return r, err
	}
	if r.index, err = p.wholeIndex(ctx, p.own("whole")); err != nil {
		return r, err
	}
	if r.index.Data == nil && old.Data != nil {
		r.index, r.base.RealIndex = old, "" // a lost index is fetched again
	}
	p.holdBack(ctx, &r)
	was := r.base.Values
	r.offer = offer{Idle: idle, RealIndex: r.base.RealIndex, Head: change{"HEAD", was.Head, r.sent.Head},
		Refs: changes(was.Refs, r.sent.Refs), State: changes(was.State, r.sent.State),
		Drop: without(was.Stash, r.sent.Stash), Add: without(r.sent.Stash, was.Stash)}
	if r.offer.Index, err = restagedBetween(old, r.index, p.width); err != nil {
		return r, fmt.Errorf("%w. Remove .git/index in the sandbox to get yours again", err)
	}
	for _, note := range r.notes {
		if !slices.Contains(r.base.Told, note) {
			r.offer.Notes = append(r.offer.Notes, note)
		}
	}
	return r, p.want(ctx, &r)
}

// wholeIndex reads the index. A split or sparse one is written out in full, at temp.
func (f folder) wholeIndex(ctx context.Context, temp string) (indexFile, error) {
	x, err := readIndex(f.at("index"))
	if err != nil || !errors.Is(scanIndex(x.Data, f.width, func([]byte, int, slot, uint16) {}), errIndirect) {
		return x, err
	}
	return f.rewrite(x, temp, func() error {
		return f.onIndex(ctx, temp, "", "update-index", "--no-split-index", "--force-write-index")
	})
}

// rewrite has edit change a copy of an index at temp. The result keeps the
// time of the original, or git would trust entries that it had reason to doubt.
func (f folder) rewrite(x indexFile, temp string, edit func() error) (indexFile, error) {
	defer os.Remove(temp)
	err := errors.Join(os.RemoveAll(temp), os.RemoveAll(temp+".lock"))
	if err == nil && x.Data != nil {
		err = os.WriteFile(temp, x.Data, 0o666)
	}
	if err == nil {
		err = edit()
	}
	if err != nil {
		return x, err
	}
	edited, err := readIndex(temp)
	if x.Data != nil {
		edited.Time = x.Time
	}
	return edited, err
}

// holdBack takes out of the offer what cannot cross, and says so.
func (p *private) holdBack(ctx context.Context, r *round) {
	was := r.base.Values
	for _, c := range changes(was.State, r.sent.State) {
		if err := p.checkState(c.Name, c.New); err != nil {
			delete(r.sent.State, c.Name)
			r.notes = append(r.notes, fmt.Sprintf("%s stays in the sandbox, since it has steps that your git must not be given\nFinish or abort it there.", c.Name))
		}
	}
	for name, what := range map[string]string{"rebase-apply": "a `git am` or `git rebase --apply`", "BISECT_START": "a bisection"} {
		if exists(p.at(name)) {
			r.notes = append(r.notes, what+" is under way in the sandbox, and your own git does not know of it\nFinish it there.")
		}
	}
	if entries, _ := os.ReadDir(p.at("worktrees")); slices.ContainsFunc(entries, func(e os.DirEntry) bool { return exists(p.at("worktrees", e.Name(), "commondir")) }) {
		r.notes = append(r.notes, "a worktree that was added in the sandbox works only there\nCommits on its branch do reach your repository.")
	}
	// History that a shallow fetch cut short would be broken in a repository that does not know where.
	cut := slices.DeleteFunc(strings.Fields(readText(p.at("shallow"))), func(id string) bool { return strings.Contains(r.base.Copies["shallow"], id) })
	if len(cut) == 0 {
		return
	}
	for _, c := range changes(was.Refs, r.sent.Refs) {
		if !p.isID(c.New) {
			continue
		}
		added, _ := p.git(ctx, c.New+"\n"+p.known(was), "rev-list", "--stdin") // the applier checks it all the same
		if slices.ContainsFunc(cut, func(id string) bool { return strings.Contains(added, id) }) {
			set(r.sent.Refs, c.Name, c.Old)
			r.held = append(r.held, c.Name)
			r.notes = append(r.notes, fmt.Sprintf("%q stays in the sandbox, since its history was fetched with --depth\nRun `git fetch --unshallow` there.", c.Name))
		}
	}
}

// known lists, as revisions to leave out, what the user's repository has.
func (p *private) known(was values) string {
	var text strings.Builder
	for _, id := range append(slices.Collect(maps.Values(was.Refs)), was.Head) {
		if p.isID(id) {
			text.WriteString("^" + id + "\n")
		}
	}
	return text.String()
}

// want lists the objects that the offer names.
func (p *private) want(ctx context.Context, r *round) error {
	o := &r.offer
	var ids []string
	for _, c := range append([]change{o.Head}, o.Refs...) {
		if c.New != c.Old {
			ids = append(ids, c.New)
		}
	}
	for _, s := range o.Add {
		ids = append(ids, s.ID)
	}
	for _, c := range o.Index {
		for _, s := range c.New.Stages {
			if s.Mode != modeGitlink && !c.New.Intent && !c.Old.same(c.New) {
				ids = append(ids, hex.EncodeToString([]byte(s.ID)))
			}
		}
	}
	for _, c := range o.State {
		if len(r.held) == 0 || c.Name != "FETCH_HEAD" {
			ids = append(ids, strings.FieldsFunc(strings.NewReplacer(`\n`, " ").Replace(c.New), func(r rune) bool { return !strings.ContainsRune("0123456789abcdef", r) })...)
		}
	}
	if ids = slices.DeleteFunc(ids, func(id string) bool { return !p.isID(id) }); len(ids) == 0 {
		return nil
	}
	// A message may name an object that is not here, and the user may have pruned one of the base.
	old := strings.Fields(strings.ReplaceAll(p.known(r.base.Values), "^", ""))
	kinds, err := p.kinds(ctx, slices.Concat(ids, old))
	var wanted strings.Builder
	for i, id := range slices.Concat(ids, old) {
		if kinds[id] == "" {
			continue
		} else if i >= len(ids) {
			wanted.WriteByte('^')
		}
		wanted.WriteString(id + "\n")
	}
	r.wanted, o.Pack = wanted.String(), true
	return err
}
