package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"bulkhead/workers/catalog"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/internal/text"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

var errNoPath = errors.New("path is empty\nName a file, absolute or relative to the workspace.")

// Read is the tool that shows a page of a text file.
func Read() sdk.Tool { return sdk.NewTool("read", read) }

func read(ctx context.Context, call sdk.Call, args catalog.ReadArgs) (wire.Result, error) {
	if args.Path == "" {
		return wire.Result{}, errNoPath
	}
	if args.Offset < 0 || args.Limit < 0 {
		return wire.Result{}, errors.New("offset and limit cannot be negative\nLines are counted from 1.")
	}
	place, err := scope.Scope(call.Scope).ForRead(args.Path)
	if err != nil {
		return wire.Result{}, err
	}
	defer place.Close()
	if place.Info != nil && place.Info.IsDir() {
		return wire.Result{}, place.Fail(errors.New("it is a folder\nUse list_dir."))
	} else if place.Info == nil {
		return wire.Result{}, place.Fail(missing(scope.Scope(call.Scope), args.Path))
	}

	var result wire.Result
	var source io.Reader
	p := newPage(args)
	content, err := load(place, maxEditable)
	switch {
	case err == nil:
		// The page comes from the very bytes that were hashed.
		source = bytes.NewReader(content)
		result.Seen = &wire.FileHash{Path: place.Path, Hash: hash(content)}
	case errors.Is(err, tooLargeError(maxEditable)):
		file, err := place.Open(os.O_RDONLY)
		if err != nil {
			return wire.Result{}, err
		}
		defer file.Close()
		source, p.huge = file, size(place.Info.Size())
	default:
		return wire.Result{}, err
	}
	lines, err := decoded(source)
	if errors.Is(err, text.ErrBinary) {
		err = fmt.Errorf("%w (%s)\nread shows only text.", err, size(place.Info.Size()))
	}
	if err == nil {
		result.Text, err = p.render(ctx, lines)
	}
	if err != nil {
		return wire.Result{}, place.Fail(err)
	}
	return result, nil
}

// decoded streams a file's body, unless it is binary.
func decoded(source io.Reader) (*bufio.Reader, error) {
	const buffer = 2 * text.SniffBytes
	body := bufio.NewReaderSize(source, buffer)
	start, _ := body.Peek(len(text.UTF8BOM)) // An error comes again from the next Peek.
	encoding := text.Detect(start)
	if _, err := body.Discard(len(encoding)); err != nil {
		return nil, err
	}
	body = bufio.NewReaderSize(encoding.Reader(body), buffer)
	start, err := body.Peek(text.SniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if text.Binary(start) {
		return nil, text.ErrBinary
	}
	return body, nil
}
