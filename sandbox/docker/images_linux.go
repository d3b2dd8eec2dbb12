package docker

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/container"
)

// Import loads an OCI or Docker archive into the engine. The options are a sandbox.Query's, and
// none bears on it: the engine is the one that this process's environment leads to.
func (c Command) Import(ctx context.Context, _ map[string]string, archive io.Reader) error {
	e, err := c.here()
	if err != nil {
		return err
	}
	return e.pipe(ctx, archive, nil, "load", "--quiet")
}

// Export writes an image that the engine has, as an archive that Import can load.
func (c Command) Export(ctx context.Context, _ map[string]string, ref string, w io.Writer) error {
	e, err := c.here()
	if err != nil {
		return err
	}
	_, name, err := e.inspect(ctx, ref)
	if err != nil {
		return err
	}
	return e.pipe(ctx, nil, w, "save", "--", name)
}

func (c Command) here() (*engine, error) {
	if e := c.find(sandbox.Facts{}, os.Environ()); e != nil {
		return e, nil
	}
	return nil, fmt.Errorf("%s is not installed, or not on PATH", c)
}

type inspected struct {
	ID     string
	Config struct{ Env []string }
}

// inspect also returns the name by which the engine knows the image.
func (e *engine) inspect(ctx context.Context, name string) (image inspected, known string, err error) {
	names := []string{name}
	// An engine may forget the digest of what it loads from a file, so Bulkhead's own images have it as their tag too.
	if strings.HasPrefix(name, "bulkhead.local/") && strings.Contains(name, "@sha256:") {
		names = append(names, strings.Replace(name, "@sha256:", ":", 1))
	}
	for _, known := range names {
		var found [1]inspected
		failed := e.askFor(ctx, &found, "image", "inspect", "--", known)
		if failed == nil {
			return found[0], known, nil
		}
		err = cmp.Or(err, failed)
	}
	return image, "", fmt.Errorf("%s has no image %q\n%w\nBulkhead pulls nothing. Use `bulkhead image import`, or `%[1]s pull`.", e.name, name, err)
}

func (e *engine) Find(ctx context.Context, name string) (container.Image, error) {
	image, _, err := e.inspect(ctx, name)
	id := "sha256:" + strings.TrimPrefix(image.ID, "sha256:")
	if !strings.Contains(name, "sha256:") {
		name += " (" + id + ")"
	}
	return container.Image{ID: id, ImageFacts: sandbox.ImageFacts{Ref: name, Env: image.Config.Env}}, err
}

// bareImage names an image that has nothing but links, and loads it if need be. These engines start only from an image.
func (e *engine) bareImage(ctx context.Context, links []sandbox.Link) (string, error) {
	var layer bytes.Buffer
	files := tar.NewWriter(&layer)
	err := files.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777})
	for _, link := range links {
		err = cmp.Or(err, files.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: link.Path[1:], Linkname: link.Target, Mode: 0o777}))
	}
	if err := cmp.Or(err, files.Close()); err != nil {
		return "", err
	}
	name := fmt.Sprintf("bulkhead.local/bare:%.32x", sha256.Sum256(layer.Bytes()))
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.bare[name] {
		if _, _, err = e.inspect(ctx, name); err != nil {
			err = e.pipe(ctx, &layer, nil, "import", "-", name)
		}
		e.bare[name] = err == nil
	}
	return name, err
}
