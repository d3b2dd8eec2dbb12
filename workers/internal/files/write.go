package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"bulkhead/workers/catalog"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

const (
	maxPreviewDiff = 256 << 10
	// maxResultDiff is how much of its own change the model is shown again.
	maxResultDiff = 1500
)

// Write is the tool that creates or replaces a file.
func Write() sdk.Tool { return changer("write", fromWrite) }

// Edit is the tool that replaces one piece of text in a file.
func Edit() sdk.Tool { return changer("edit", fromEdit) }

// MultiEdit is the tool that makes several replacements in a file, or none.
func MultiEdit() sdk.Tool { return changer("multi_edit", fromMultiEdit) }

// Preview is the inspector's tool that says what one of those three, or NotebookEdit, would do.
func Preview() sdk.Tool { return sdk.NewTool(wire.ToolPreview, preview) }

func fromWrite(args catalog.WriteArgs) request {
	return request{path: args.Path, content: &args.Content}
}

func fromEdit(args catalog.EditArgs) request {
	return request{path: args.Path, edits: []catalog.Replacement{args.Replacement}}
}

func fromMultiEdit(args catalog.MultiEditArgs) request {
	return request{path: args.Path, edits: args.Edits}
}

func changer[A any](name string, from func(A) request) sdk.Tool {
	return sdk.NewTool(name, func(ctx context.Context, call sdk.Call, args A) (wire.Result, error) {
		return apply(ctx, call, from(args))
	})
}

func decode[A any](args wire.PreviewArgs, from func(A) request) (request, error) {
	var typed A
	if err := json.Unmarshal(args.Args, &typed); err != nil {
		return request{}, fmt.Errorf("bad arguments for %s: %w", args.Tool, err)
	}
	return from(typed), nil
}

func previewed(args wire.PreviewArgs) (request, error) {
	switch args.Tool {
	case "write":
		return decode(args, fromWrite)
	case "edit":
		return decode(args, fromEdit)
	case "multi_edit":
		return decode(args, fromMultiEdit)
	case "notebook_edit":
		return decode(args, fromNotebookEdit)
	}
	return request{}, fmt.Errorf("there is no preview for %.64q", args.Tool)
}

func preview(ctx context.Context, call sdk.Call, args wire.PreviewArgs) (wire.Result, error) {
	r, err := previewed(args)
	if err != nil {
		return wire.Result{}, err
	}
	c, err := r.locate(call.Scope)
	if err != nil {
		return wire.Result{}, err
	}
	defer c.place.Close()
	result := wire.Result{Change: &c.Change}
	if err := c.workOut(ctx, r); err != nil {
		return result, err
	}
	name := strings.TrimPrefix(c.place.Shown, "/")
	from := "a/" + name
	if c.place.Info == nil {
		from = "/dev/null"
	}
	c.Diff = fmt.Sprintf("--- %s\n+++ b/%s\n%s", from, name, c.diff().Unified(maxPreviewDiff))
	return result, nil
}

func apply(ctx context.Context, call sdk.Call, r request) (wire.Result, error) {
	c, err := r.locate(call.Scope)
	if err != nil {
		return wire.Result{}, err
	}
	defer c.place.Close()
	expect := call.Expect
	if expect == nil {
		return wire.Result{}, c.place.Fail(errors.New("the change was not previewed"))
	}
	if c.Path != expect.Path {
		return wire.Result{}, c.place.Fail(errors.New("the path leads to another file than it did in the preview\nNothing was written. Read it again."))
	}
	err = c.workOut(ctx, r)
	switch {
	case c.Before != expect.Before && (err == nil || c.Before != ""):
		return wire.Result{}, c.place.Fail(errChanged)
	case err != nil:
		return wire.Result{}, err
	case c.After != expect.After:
		return wire.Result{}, c.place.Fail(errors.New("the change is not the one that was previewed\nNothing was written."))
	}
	if c.After != c.Before {
		if err := c.save(ctx); err != nil {
			return wire.Result{}, err
		}
	}
	return wire.Result{Text: c.summary(), Seen: &wire.FileHash{Path: c.Path, Hash: c.After}}, nil
}

func (c *change) summary() string {
	if c.After == c.Before {
		return c.place.Shown + " already has this content."
	}
	diff := c.diff()
	var head, tail string
	switch {
	case c.cell != nil:
		head = fmt.Sprintf("Edited %s. %s", c.place.Shown, c.cell.Summary)
	case c.place.Info == nil:
		head = fmt.Sprintf("Created %s (%s).", c.place.Shown, count(diff.Added, "line"))
	case c.replacements == 0:
		head = fmt.Sprintf("Wrote %s (+%d -%d lines).", c.place.Shown, diff.Added, diff.Removed)
	default:
		head = fmt.Sprintf("Edited %s: %s (+%d -%d lines).", c.place.Shown, count(c.replacements, "replacement"), diff.Added, diff.Removed)
		tail = "\n" + diff.Unified(maxResultDiff)
	}
	return strings.Join(append([]string{head}, c.notes...), "\n") + tail
}
