package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/notebook"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
	"bulkhead/workers/sdk/wire"
)

const (
	maxEdits = 500
	// maxReplaced is more than one edit can find in a file, so it stops only those that go over the same text again and again.
	maxReplaced = 10_000_000
)

// request is a call to write, edit, multi_edit or notebook_edit.
type request struct {
	path string
	// content is the whole new text. If it is nil, cell applies, or else edits.
	content *string
	cell    *catalog.NotebookEditArgs
	edits   []catalog.Replacement
}

// change is what a request would do. Working it out changes nothing, so the
// preview and the tool both do, and their hashes show that they agree.
type change struct {
	wire.Change
	place *scope.Place
	// old and fresh are the file's bytes; before and after are its decoded body.
	old, fresh    []byte
	before, after string
	replacements  int
	notes         []string
	// cell is set for a notebook.
	cell *notebook.Edited
}

func (r request) locate(granted wire.Scope) (*change, error) {
	switch {
	case r.path == "":
		return nil, errNoPath
	case strings.HasSuffix(r.path, "/"):
		return nil, fmt.Errorf("cannot write %s: the path names a folder\nName a file. Its folders are made as needed.", scope.Quote(text.Clip(r.path, 200)))
	}
	place, err := scope.Scope(granted).ForWrite(r.path)
	if err != nil {
		return nil, err
	}
	if place.Info == nil {
		if other := lookAlike(scope.Scope(granted), r.path); other != "" {
			defer place.Close()
			return nil, place.Fail(fmt.Errorf("there is %+q, which differs only in the Unicode form of its accents\nUse that spelling.", other))
		}
	}
	return &change{Change: wire.Change{Path: place.Path}, place: place}, nil
}

// workOut fills in the change. Before is set as soon as it is known, whatever fails later.
func (c *change) workOut(ctx context.Context, r request) (err error) {
	if c.place.Info != nil {
		if c.old, err = load(c.place, maxEditable); err != nil {
			return err
		}
		c.Before = hash(c.old)
	}
	if err := c.transform(ctx, r); err != nil {
		return c.place.Fail(err)
	}
	c.After = hash(c.fresh)
	return nil
}

func (c *change) transform(ctx context.Context, r request) (err error) {
	switch info := c.place.Info; {
	case info == nil && r.content == nil && r.cell == nil:
		return fmt.Errorf("%w\nTo create it, use write.", fs.ErrNotExist)
	case info != nil && info.Mode()&0o222 == 0:
		return errors.New("it is marked read-only\nIf it is meant to change, make it writable first, with chmod u+w.")
	}
	var encoding text.Encoding
	if c.before, encoding, err = text.Decode(c.old); err != nil {
		return err
	}
	if r.content != nil {
		err = c.overwrite(*r.content, encoding)
	} else if r.cell != nil {
		err = c.editCell(*r.cell, encoding)
	} else {
		err = c.edit(ctx, r.edits, encoding)
	}
	if err != nil {
		return err
	}
	if c.fresh, err = encoding.Encode(c.after); err != nil {
		return err
	}
	if len(c.fresh) > maxEditable {
		return fmt.Errorf("the result would be over the limit of %s", size(maxEditable))
	}
	if !utf8.ValidString(c.before) && nonASCII(c.after) > nonASCII(c.before) {
		c.notes = append(c.notes, "The file has bytes that are not UTF-8, and the new text was written as UTF-8.")
	}
	return ctx.Err()
}

func (c *change) overwrite(content string, encoding text.Encoding) (err error) {
	if len(content) > maxEditable {
		return fmt.Errorf("the content is over the limit of %s", size(maxEditable))
	}
	if encoding != text.Plain {
		content = strings.TrimPrefix(content, string(text.UTF8BOM))
	}
	c.after, err = text.Overwrite(c.before, content)
	return err
}

func (c *change) edit(ctx context.Context, edits []catalog.Replacement, encoding text.Encoding) error {
	if len(edits) == 0 || len(edits) > maxEdits {
		return fmt.Errorf("there are %d edits, and there must be from 1 to %d", len(edits), maxEdits)
	}
	if encoding.Wide() {
		if again, err := encoding.Encode(c.before); err != nil || !bytes.Equal(again, c.old) {
			return errors.New("it is not valid UTF-16, so an edit would change other bytes too")
		}
	}
	c.after = c.before
	loose, respelled := false, false
	for i, edit := range edits {
		if err := ctx.Err(); err != nil {
			return err
		}
		done, err := text.Replace(c.after, edit.OldString, edit.NewString, edit.ReplaceAll, maxEditable)
		if err != nil && len(edits) > 1 {
			return fmt.Errorf("edit %d of %d failed, so none was made: %w", i+1, len(edits), err)
		} else if err != nil {
			return err
		}
		c.after, loose, respelled = done.Body, loose || done.Loose, respelled || done.Respelled
		if c.replacements += done.Count; c.replacements > maxReplaced {
			return fmt.Errorf("the first %d edits come to over %d million replacements, which is the limit, so none was made", i+1, maxReplaced/1_000_000)
		}
	}
	if respelled {
		c.notes = append(c.notes, "The file has its accents in another Unicode form than old_string. The new text was given that form.")
	}
	if loose {
		c.notes = append(c.notes, "old_string matched only with white space set aside. The file's own indentation was kept.")
	}
	return nil
}

// nonASCII counts the valid characters beyond ASCII.
func nonASCII(body string) int {
	n := 0
	for _, r := range body {
		if r >= utf8.RuneSelf && r != utf8.RuneError {
			n++
		}
	}
	return n
}
