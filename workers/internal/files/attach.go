package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/picture"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

// The limits on what goes with one prompt.
const (
	maxAttachments   = 20
	maxAttachedText  = 1 << 20
	maxAttachedImage = 10 << 20 // as base64
)

// Attach is the inspector's tool that reads and checks what goes with a prompt.
func Attach() sdk.Tool { return sdk.NewService(wire.ToolAttach, attach) }

func attach(ctx context.Context, call sdk.Call, args wire.AttachArgs) (all []wire.Attached, err error) {
	given, err := relayed.Unpack[[]relayed.Attachment](args.Given)
	if err != nil {
		return nil, err
	}
	call.Scope.Barred = args.Barred
	if len(given) > maxAttachments {
		return nil, fmt.Errorf("it has %d attachments, and the limit is %d", len(given), maxAttachments)
	}
	texts, images := 0, 0
	for _, one := range given {
		attached, err := attachOne(ctx, call, one)
		if err != nil && one.Optional {
			continue
		} else if err != nil {
			return nil, err
		}
		if texts += len(attached.Name) + len(attached.Text); texts > maxAttachedText {
			return nil, fmt.Errorf("its attached text is over the limit of %s", size(maxAttachedText))
		}
		if images += len(attached.Image); images > maxAttachedImage {
			return nil, fmt.Errorf("its images together are over the limit of %s", size(maxAttachedImage/4*3))
		}
		all = append(all, attached)
	}
	return all, nil
}

func attachOne(ctx context.Context, call sdk.Call, one relayed.Attachment) (attached wire.Attached, err error) {
	switch {
	case one.Path != "" && one.Text == "" && one.Image == nil:
		return attachPath(ctx, call, one.Path)
	case one.Path != "" || one.Text != "" && one.Image != nil:
		return attached, errors.New("an attachment is one of a path, a text and an image")
	case one.Image == nil:
		return wire.Attached{Name: scope.Quote(cmp.Or(one.Name, "text")), Text: one.Text}, nil
	}
	attached.Name = scope.Quote(cmp.Or(one.Name, "image"))
	if attached.Image, err = picture.URL(one.Image); err != nil {
		return attached, fmt.Errorf("cannot attach %.200s: %w", attached.Name, err)
	}
	return attached, nil
}

func attachPath(ctx context.Context, call sdk.Call, path string) (wire.Attached, error) {
	place, err := scope.Scope(call.Scope).ForRead(path)
	if err != nil {
		return wire.Attached{}, err
	}
	defer place.Close()
	if place.Info != nil && place.Info.IsDir() {
		listed, err := listDir(ctx, call, catalog.ListDirArgs{Path: path})
		return wire.Attached{Name: place.Shown + "/", Text: listed.Text}, err
	}
	if !isImage(place) {
		page, err := read(ctx, call, catalog.ReadArgs{Path: path})
		return wire.Attached{Name: place.Shown, Text: page.Text, Seen: page.Seen}, err
	}
	content, err := load(place, picture.MaxBytes)
	if err != nil {
		return wire.Attached{}, err
	}
	url, err := picture.URL(content)
	if err != nil {
		return wire.Attached{}, place.Fail(err)
	}
	return wire.Attached{Name: place.Shown, Image: url}, nil
}

// isImage goes by a file's first bytes, and not by its name.
func isImage(place *scope.Place) bool {
	file, err := place.Open(os.O_RDONLY)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, picture.SniffBytes)
	n, _ := io.ReadFull(file, start) // reading it as text reports a fault
	return picture.Type(start[:n]) != ""
}
