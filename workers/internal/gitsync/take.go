package gitsync

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"bulkhead/sandbox/stamp"

	"bulkhead/workers/internal/ignore"
)

// take brings the private repository to where the user's is. It reports whether
// it got all the way: a command that is still running may be in the way.
func (p *private) take(ctx context.Context, r *round, got answer) (bool, error) {
	fresh := r.base.Version == 0
	b := base{Values: r.sent, Copies: r.base.Copies, Told: r.notes}
	if got.Index == nil {
		b.RealIndex = got.RealIndex
	}
	if !fresh {
		// The offer has been dealt with, and must not be made again.
		if err := errors.Join(p.keepIndex(r.index), p.saveBase(b)); err != nil {
			return false, err
		}
	}
	if fresh || got.Index != nil || !got.Values.equal(r.sent) || !maps.Equal(got.Copies, b.Copies) {
		// With the index locked, no commit can be made of old entries on a new HEAD.
		held := p.at("index.lock")
		if !retry(ctx, patience/10, func() bool { return os.Link(p.own("lock"), held) == nil }) {
			return false, nil
		}
		defer os.Remove(held)
		if now, err := p.wholeIndex(ctx, p.own("whole")); err != nil || now.Data != nil && !bytes.Equal(now.Data, r.index.Data) {
			return false, err
		}
		if err := p.takeAll(ctx, r, got, b.Copies, fresh); err != nil {
			return false, err
		}
		b.Values, b.Copies, b.RealIndex = got.Values, got.Copies, got.RealIndex
		if err := p.saveBase(b); err != nil {
			return false, err
		}
	}
	return true, p.settle(ctx, b)
}

func (p *private) takeAll(ctx context.Context, r *round, got answer, copies map[string]string, fresh bool) error {
	if err := p.takeCopies(copies, got.Copies, fresh); err != nil {
		return err
	}
	if got.Index != nil {
		if err := p.takeIndex(ctx, *got.Index); err != nil {
			return err
		}
	}
	moved := slices.DeleteFunc(changes(r.sent.Refs, got.Values.Refs), func(c change) bool { return slices.Contains(r.held, c.Name) })
	if fresh {
		// One file is much quicker than a ref at a time.
		var packed strings.Builder
		moved = slices.DeleteFunc(moved, func(c change) bool {
			if p.isID(c.New) {
				packed.WriteString(c.New + " " + c.Name + "\n")
			}
			return p.isID(c.New)
		})
		if err := errors.Join(replace(p.at("packed-refs"), []byte(packed.String())), replace(p.at("HEAD"), []byte(got.Values.Head+"\n"))); err != nil {
			return err
		}
	}
	err := p.moveRefs(ctx, moved, "bulkhead: changed outside the sandbox")
	if err == nil && !fresh {
		err = p.moveHead(ctx, r.sent.Head, got.Values.Head)
	}
	if err == nil {
		// Entries keep the user's order, since commands name them by number.
		same := 0
		for same < min(len(r.sent.Stash), len(got.Values.Stash)) && r.sent.Stash[same].ID == got.Values.Stash[same].ID {
			same++
		}
		err = p.restash(ctx, r.sent.Stash[same:], got.Values.Stash[same:])
	}
	for _, c := range changes(r.sent.State, got.Values.State) {
		if err == nil {
			err = p.writeState(c.Name, c.New)
		}
	}
	return err
}

func (p *private) takeCopies(old, now map[string]string, fresh bool) (err error) {
	for _, name := range copied {
		switch text := now[name]; {
		case name == "info/sparse-checkout" && p.repo.Prefix != "":
			err = errors.Join(err, replace(p.at(name), []byte(ignore.Literal(p.repo.Prefix)+"/\n")))
		case text == old[name] && !fresh:
		case name == "info/exclude":
			err = errors.Join(err, p.exclude(&text))
		case text == "":
			err = errors.Join(err, os.RemoveAll(p.at(name)))
		default:
			err = errors.Join(err, replace(p.at(name), []byte(text)))
		}
	}
	return err
}

func (p *private) takeIndex(ctx context.Context, x indexFile) error {
	if x.Data == nil {
		return errors.Join(os.RemoveAll(p.at("index")), os.RemoveAll(p.own("index")))
	}
	var absent strings.Builder
	err := scanIndex(x.Data, p.width, func(path []byte, stage int, _ slot, _ uint16) {
		if stage == 0 && outside(string(path), p.repo.Prefix) {
			absent.WriteString(string(path) + "\x00")
		}
	})
	if temp := p.own("whole"); err == nil && absent.Len() > 0 {
		x, err = p.rewrite(x, temp, func() error {
			return p.onIndex(ctx, temp, absent.String(), "update-index", "-z", "--skip-worktree", "--stdin")
		})
	}
	if err != nil {
		return err
	}
	temp := p.own("index.new")
	if err := errors.Join(replace(temp, x.Data), os.Chtimes(temp, time.Time{}, x.Time), os.Rename(temp, p.at("index"))); err != nil {
		return err
	}
	return p.keepIndex(x)
}

// keepIndex makes x the index of the base.
func (p *private) keepIndex(x indexFile) error {
	if old, _ := readIndex(p.own("index")); bytes.Equal(old.Data, x.Data) {
		return nil
	}
	return replace(p.own("index"), x.Data)
}

// settle stamps the folder, if nothing in it is left to offer.
func (p *private) settle(ctx context.Context, b base) error {
	seen := p.stamp(p.at("config"), p.shownConfig(), p.own("base"), p.at("worktrees"), p.at("rebase-apply"), p.at("BISECT_START"))
	again := round{base: b}
	var err error
	if again.sent, err = p.values(); err == nil {
		p.holdBack(ctx, &again)
		again.index, err = p.wholeIndex(ctx, p.own("whole"))
	}
	if old, _ := readIndex(p.own("index")); err != nil || !again.sent.equal(b.Values) || !bytes.Equal(old.Data, again.index.Data) {
		seen = stamp.Stamp{}
	}
	p.seen = seen
	return saveStamp(p.own("seen"), seen)
}
