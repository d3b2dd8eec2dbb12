package containerd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/containerd/containerd/v2/client"
	"github.com/containerd/containerd/v2/core/images"
	"github.com/containerd/containerd/v2/core/images/archive"
	"github.com/containerd/platforms"
	"github.com/distribution/reference"
	oci "github.com/opencontainers/image-spec/specs-go/v1"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/container"
)

// Import loads an OCI or Docker archive into the daemon and namespace that options name. They are a sandbox.Query's.
func Import(ctx context.Context, options map[string]string, archive io.Reader) error {
	return withFix(daemonOf(options).with(ctx, func(c *client.Client) error {
		loaded, err := c.Import(ctx, archive, client.WithAllPlatforms(true), client.WithSkipMissing())
		if err == nil && len(loaded) == 0 {
			err = errors.New("it names no image")
		}
		if err != nil {
			return fmt.Errorf("containerd cannot load the archive: %w", err)
		}
		return nil
	}))
}

// Export writes this machine's form of an image that the daemon has, as an archive that Import and Docker can load.
func Export(ctx context.Context, options map[string]string, ref string, w io.Writer) error {
	d := daemonOf(options)
	return withFix(d.with(ctx, func(c *client.Client) error {
		image, err := d.lookUp(ctx, c, ref)
		if err != nil {
			return err
		}
		return c.Export(ctx, w, archive.WithImages([]images.Image{image}), archive.WithPlatform(platforms.DefaultStrict()), archive.WithSkipMissing(c.ContentStore()))
	}))
}

func withFix(err error) error {
	if unavailable, ok := errors.AsType[*sandbox.Unavailable](err); ok {
		return fmt.Errorf("%w\n%s", err, unavailable.Fix)
	}
	return err
}

// lookUp takes a name as it is stored, as Docker would complete it, or by its digest alone.
func (d daemon) lookUp(ctx context.Context, c *client.Client, name string) (images.Image, error) {
	all, err := c.ImageService().List(ctx)
	if err != nil {
		return images.Image{}, err
	}
	full := name
	if parsed, err := reference.ParseDockerRef(name); err == nil {
		full = parsed.String()
	}
	digest := name[strings.LastIndex(name, "@")+1:]
	for _, wanted := range []string{name, full} {
		for _, image := range all {
			if image.Target.Digest.String() == digest || digest == name && image.Name == wanted {
				return image, nil
			}
		}
	}
	return images.Image{}, fmt.Errorf("containerd has no image %q in the namespace %q\nBulkhead pulls nothing. "+
		"Use `bulkhead image import`, or `ctr -n %s images pull %s`.", name, d.namespace, d.namespace, full)
}

func (d daemon) Find(ctx context.Context, name string) (found container.Image, err error) {
	err = d.with(ctx, func(c *client.Client) error {
		record, err := d.lookUp(ctx, c, name)
		if err != nil {
			return err
		}
		image := client.NewImage(c, record)
		config, err := image.Spec(ctx)
		unpacked := false
		if err == nil {
			unpacked, err = image.IsUnpacked(ctx, "")
		}
		if err == nil && !unpacked {
			err = image.Unpack(ctx, "")
		}
		if err != nil {
			return fmt.Errorf("cannot use the image %q: %w", name, err)
		}
		repository, _, _ := strings.Cut(record.Name, "@")
		target, err := json.Marshal(record.Target)
		found = container.Image{ID: string(target), ImageFacts: sandbox.ImageFacts{Ref: repository + "@" + record.Target.Digest.String(), Env: config.Config.Env}}
		return err
	})
	return found, err
}

// targetOf returns the manifest that Find has found.
func targetOf(image container.Image) (target oci.Descriptor, err error) {
	err = json.Unmarshal([]byte(image.ID), &target)
	return target, err
}
