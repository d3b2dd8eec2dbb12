package images

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/partial"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// write writes an OCI layout as a tar file, with the manifest.json that Docker wants beside it.
func write(ctx context.Context, image v1.Image, out io.Writer) (Ref, error) {
	self, selfErr := partial.Descriptor(image)
	manifest, manifestErr := image.Manifest()
	rawManifest, rawErr := image.RawManifest()
	rawConfig, configErr := image.RawConfigFile()
	if err := errors.Join(selfErr, manifestErr, rawErr, configErr); err != nil {
		return Ref{}, err
	}
	ref := Ref{self.Digest.Hex}
	entry := v1.Descriptor{MediaType: self.MediaType, Size: self.Size, Digest: self.Digest, Annotations: map[string]string{
		"io.containerd.image.name":          ref.String(),
		"org.opencontainers.image.ref.name": ref.Tag(),
	}}
	docker := tarball.Descriptor{Config: blobPath(manifest.Config.Digest), RepoTags: []string{ref.Tag()}}
	for _, layer := range manifest.Layers {
		docker.Layers = append(docker.Layers, blobPath(layer.Digest))
	}
	index, indexErr := json.Marshal(v1.IndexManifest{SchemaVersion: 2, MediaType: types.OCIImageIndex, Manifests: []v1.Descriptor{entry}})
	listing, listingErr := json.Marshal(tarball.Manifest{docker})

	w := &writer{archive: tar.NewWriter(out), written: map[string]bool{}, err: errors.Join(indexErr, listingErr)}
	w.bytes("oci-layout", []byte(`{"imageLayoutVersion":"1.0.0"}`))
	w.bytes("index.json", index)
	w.bytes("manifest.json", listing)
	w.bytes(blobPath(self.Digest), rawManifest)
	w.bytes(docker.Config, rawConfig)
	for _, described := range manifest.Layers {
		w.file(blobPath(described.Digest), described.Size, func() (io.ReadCloser, error) {
			layer, err := image.LayerByDigest(described.Digest)
			if err = errors.Join(err, ctx.Err()); err != nil {
				return nil, err
			}
			return layer.Compressed()
		})
	}
	if w.err != nil {
		return Ref{}, w.err
	}
	return ref, w.archive.Close()
}

func blobPath(digest v1.Hash) string { return "blobs/" + digest.Algorithm + "/" + digest.Hex }

// writer does nothing more after its first error. An image may have one layer twice, and a file goes in once.
type writer struct {
	archive *tar.Writer
	written map[string]bool
	err     error
}

func (w *writer) bytes(name string, content []byte) {
	w.file(name, int64(len(content)), func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil })
}

func (w *writer) file(name string, size int64, open tarball.Opener) {
	if w.err != nil || w.written[name] {
		return
	}
	w.written[name] = true
	var content io.ReadCloser
	if content, w.err = open(); w.err != nil {
		return
	}
	defer content.Close()
	if w.err = w.archive.WriteHeader(header(name, tar.TypeReg, 0o644, size)); w.err == nil {
		_, w.err = io.Copy(w.archive, content)
	}
}
