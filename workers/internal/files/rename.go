package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// The bounds of one rename.
const (
	// MaxPatches is in files, each of which is held open.
	MaxPatches     = 500
	maxPatchedSize = 128 << 20
	maxRenameDiff  = 12_000
)

// Patch is what a language server would change in one file. Nothing in it is trusted.
type Patch struct {
	Path string `json:"path"`
	// Before is the hash of the bytes that the splices were made for, as in wire.FileHash.
	Before string `json:"before"`
	// Splices are in order, and do not overlap.
	Splices []Splice `json:"splices"`
}

// Splice puts Text in place of some bytes of the file's decoded body.
type Splice struct {
	From int    `json:"from"`
	To   int    `json:"to"`
	Text string `json:"text"`
}

// Rename is the tool that applies a language server's patches, all or none. It runs no server.
func Rename() sdk.Tool {
	return sdk.NewTool("lsp_rename", func(ctx context.Context, call sdk.Call, patches []Patch) (wire.Result, error) {
		changes, err := stage(ctx, scope.Scope(call.Scope), patches)
		defer release(changes)
		if err != nil {
			return wire.Result{}, fmt.Errorf("%w\nNothing was renamed.", err)
		}
		// Once it has begun, finishing is quicker than going back.
		if err := commit(context.WithoutCancel(ctx), scope.Scope(call.Scope), changes); err != nil {
			return wire.Result{}, err
		}
		return wire.Result{Text: renamed(changes)}, nil
	})
}

func release(changes []*change) {
	for _, c := range changes {
		c.place.Close()
	}
}

// stage works out every change, and makes none. The caller releases them, even on an error.
func stage(ctx context.Context, granted scope.Scope, patches []Patch) (changes []*change, _ error) {
	if len(patches) == 0 || len(patches) > MaxPatches {
		return nil, fmt.Errorf("the rename would change %d files, and it must be from 1 to %d", len(patches), MaxPatches)
	}
	// The supervisor has put the patterns of the edit rules with those of the read rules.
	bars, total := granted.Bars(), 0
	for _, patch := range patches {
		c, err := request{path: patch.Path}.locate(wire.Scope(granted))
		if err != nil {
			return changes, err
		}
		again := slices.ContainsFunc(changes, func(other *change) bool { return other.Path == c.Path })
		switch changes = append(changes, c); {
		case bars(c.Path) != nil:
			err = c.place.Fail(errors.New("a read or edit rule" + granted.Whose("read", "edit")(c.Path) + " covers it"))
		case again:
			err = c.place.Fail(errors.New("the language server named it twice"))
		default:
			err = c.patch(ctx, patch)
		}
		if total += len(c.old) + len(c.fresh); err != nil {
			return changes, err
		} else if total > maxPatchedSize {
			return changes, fmt.Errorf("the files, before and after, are over the limit of %s", size(maxPatchedSize))
		}
	}
	return changes, nil
}

func (c *change) patch(ctx context.Context, patch Patch) (err error) {
	if c.old, err = load(c.place, maxEditable); err != nil {
		return err
	}
	if c.Before = hash(c.old); c.Before != patch.Before {
		return c.place.Fail(errors.New("it has changed since the language server read it"))
	}
	body, encoding, err := text.Decode(c.old)
	if err != nil {
		return c.place.Fail(err)
	} else if again, err := encoding.Encode(body); err != nil || string(again) != string(c.old) {
		return c.place.Fail(errors.New("it is not valid UTF-16, so an edit would change other bytes too"))
	}
	var spliced strings.Builder
	at := 0
	for _, s := range patch.Splices {
		if s.From < at || s.To < s.From || s.To > len(body) || strings.ContainsRune(s.Text, 0) {
			return c.place.Fail(errors.New("the language server's edits overlap, or do not fit it"))
		}
		spliced.WriteString(body[at:s.From])
		spliced.WriteString(s.Text)
		at = s.To
	}
	// Some servers send the whole file again, with line ends of their own. In a view, each line gets back the one it had.
	if err := c.transform(ctx, request{content: new(text.View(spliced.String() + body[at:]))}); err != nil {
		return c.place.Fail(err)
	}
	file, err := c.place.Open(os.O_WRONLY)
	if err != nil {
		return err
	}
	c.After = hash(c.fresh)
	return file.Close()
}

// commit saves each change. If one fails, it puts back those before it.
func commit(ctx context.Context, granted scope.Scope, changes []*change) error {
	for i, c := range changes {
		if c.After == c.Before {
			continue
		}
		failure := c.save(ctx)
		if failure == nil {
			continue
		}
		var stuck []string
		for _, done := range changes[:i] {
			if done.After != done.Before && done.revert(ctx, granted) != nil {
				stuck = append(stuck, done.place.Shown)
			}
		}
		why, _, _ := strings.Cut(failure.Error(), "\n")
		if stuck != nil {
			return fmt.Errorf("%s\nThese were changed and could not be put back: %s. The user can restore them with undo.", why, strings.Join(stuck, ", "))
		}
		return fmt.Errorf("%s\nNothing was renamed.", why)
	}
	return nil
}

func (c *change) revert(ctx context.Context, granted scope.Scope) error {
	back, err := request{path: c.Path}.locate(wire.Scope(granted))
	if err != nil {
		return err
	}
	defer back.place.Close()
	if back.old, err = load(back.place, maxEditable); err != nil || back.Path != c.Path || hash(back.old) != c.After {
		return errChanged
	}
	back.fresh = c.old
	return back.save(ctx)
}

// renamed has the diffs while there is room for them, and then only names.
func renamed(changes []*change) string {
	var out strings.Builder
	var changed, added, removed int
	for _, c := range changes {
		if c.After == c.Before {
			continue
		}
		diff, name := c.diff(), strings.TrimPrefix(c.place.Shown, "/")
		changed, added, removed = changed+1, added+diff.Added, removed+diff.Removed
		if left := maxRenameDiff - out.Len(); left > 0 {
			fmt.Fprintf(&out, "--- a/%s\n+++ b/%[1]s\n%s", name, diff.Unified(max(left, maxResultDiff)))
		} else {
			fmt.Fprintf(&out, "Also %s (+%d -%d lines).\n", c.place.Shown, diff.Added, diff.Removed)
		}
		for _, note := range c.notes {
			fmt.Fprintf(&out, "%s: %s\n", c.place.Shown, note)
		}
	}
	if changed == 0 {
		return "The language server's edits change nothing."
	}
	return fmt.Sprintf("Renamed in %s (+%d -%d lines). Read one again before you edit it.\n%s", count(changed, "file"), added, removed, out.String())
}
