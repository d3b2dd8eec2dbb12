package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/notebook"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// maxNotebook is the size of the largest notebook that is read. Pictures make them large.
const maxNotebook = 32 << 20

// NotebookRead is the tool that shows a notebook's cells.
func NotebookRead() sdk.Tool { return sdk.NewTool("notebook_read", readNotebook) }

// NotebookEdit is the tool that changes one cell of a notebook.
func NotebookEdit() sdk.Tool { return changer("notebook_edit", fromNotebookEdit) }

func fromNotebookEdit(args catalog.NotebookEditArgs) request {
	return request{path: args.Path, cell: &args}
}

func readNotebook(_ context.Context, call sdk.Call, args catalog.NotebookReadArgs) (wire.Result, error) {
	if args.Path == "" {
		return wire.Result{}, errNoPath
	} else if args.Offset < 0 || args.Limit < 0 {
		return wire.Result{}, errors.New("offset and limit cannot be negative\nCells are counted from 1.")
	}
	place, err := scope.Scope(call.Scope).ForRead(args.Path)
	if err != nil {
		return wire.Result{}, err
	}
	defer place.Close()
	content, err := load(place, maxNotebook)
	if err != nil {
		return wire.Result{}, err
	}
	body, _, err := text.Decode(content)
	if err != nil {
		return wire.Result{}, place.Fail(err)
	}
	book, err := parseNotebook(body)
	if err != nil {
		return wire.Result{}, place.Fail(err)
	}
	shown, err := book.Show(args.Offset, args.Limit, room("notebook_read"))
	if err != nil {
		return wire.Result{}, place.Fail(err)
	}
	return wire.Result{Text: shown, Seen: &wire.FileHash{Path: place.Path, Hash: hash(content)}}, nil
}

// parseNotebook takes an empty file, as editors make one, for a notebook with no cells.
func parseNotebook(body string) (*notebook.Notebook, error) {
	if strings.TrimSpace(body) == "" {
		body = notebook.Empty
	}
	return notebook.Parse(body)
}

func (c *change) editCell(args catalog.NotebookEditArgs, encoding text.Encoding) error {
	if c.place.Info == nil && !strings.EqualFold(strings.TrimSpace(args.Mode), "insert") {
		return fmt.Errorf("%w\nTo create it, insert cell 1.", fs.ErrNotExist)
	} else if strings.TrimSpace(c.before) == "" && !strings.EqualFold(filepath.Ext(c.Path), ".ipynb") {
		return errors.New("a new notebook's name must end in .ipynb")
	} else if again, err := encoding.Encode(c.before); err != nil || !bytes.Equal(again, c.old) {
		return errors.New("it is not valid UTF-16, so an edit would change other bytes too")
	}
	book, err := parseNotebook(c.before)
	if err != nil {
		return err
	}
	edited, err := book.Edit(args)
	c.after, c.cell = edited.Body, &edited
	return err
}

// diff is of the cell that changes, if it is one: a notebook's JSON is not for reading.
func (c *change) diff() text.Diff {
	if c.cell != nil {
		return text.Compare(c.cell.Before, c.cell.After)
	}
	return text.Compare(c.before, c.after)
}
