package images

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

const (
	// maxEntries bounds the files in an archive, and maxManifests the manifests that are looked at.
	maxEntries, maxManifests = 10_000, 256
	// maxDocument bounds an index, a manifest or a configuration, each of which is read whole.
	maxDocument = 8 << 20
	// maxLayers is as many as overlayfs stacks.
	maxLayers = 500
)

// refusal is for an image that may be whole, so that copying it again would not help.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func refuse(format string, args ...any) error { return refusal{fmt.Errorf(format, args...)} }

var (
	errLarge    = refuse("it is over %d GiB", MaxArchive>>30)
	errUnpacked = refuse("its layers unpack to over %d GiB", MaxArchive>>30)
	errLayers   = refuse("it has over %d layers", maxLayers)
)

// checkDocument comes before the library reads a file whole.
func checkDocument(name string, info fs.FileInfo) error {
	if !info.Mode().IsRegular() {
		return refuse("%.200q is not a regular file", name)
	} else if info.Size() > maxDocument {
		return refuse("%.200q is over the limit of %d MiB", name, maxDocument>>20)
	}
	return nil
}

// measure holds the layers to a size, before the library unpacks them with no bound and no context.
func measure(ctx context.Context, image v1.Image, room int64) error {
	layers, err := image.Layers()
	if err != nil {
		return err
	}
	for _, layer := range layers {
		content, err := layer.Uncompressed()
		if err != nil {
			return err
		}
		for err == nil && room >= 0 && ctx.Err() == nil {
			var n int64
			n, err = io.CopyN(io.Discard, content, 1<<20)
			room -= n
		}
		switch _ = content.Close(); {
		case ctx.Err() != nil:
			return refusal{ctx.Err()}
		case room < 0:
			return errUnpacked
		case !errors.Is(err, io.EOF):
			return err
		}
	}
	return nil
}
