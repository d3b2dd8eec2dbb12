package images

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"runtime"
	"slices"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Recipe is all that decides an image's digest: no time, owner or path of this machine goes into it.
type Recipe struct {
	// Base is an OCI archive, an OCI layout's folder, or a file from `docker save`. Empty is none.
	Base string
	// Programs gives each program's file by its name in ProgramsDir, and Files any other by its absolute path in the image.
	Programs, Files map[string]string
	// Arch is as runtime.GOARCH has it. Empty is this machine's.
	Arch string
	// Version is that of the programs.
	Version string
}

// versionLabel has a Recipe's Version. The standard label is left to the base.
const versionLabel = "dev.bulkhead.version"

// Build writes the image to out as one archive, which containerd, Docker and Podman all load.
func Build(ctx context.Context, r Recipe, out io.Writer) (Ref, error) {
	arch := cmp.Or(r.Arch, runtime.GOARCH)
	config, adds := &v1.ConfigFile{OS: "linux", Architecture: arch}, []mutate.Addendum(nil)
	if r.Base != "" {
		base, err := open(ctx, r.Base, arch)
		if err != nil {
			return Ref{}, fmt.Errorf("cannot use the base %s: %w", r.Base, err)
		}
		defer base.close()
		if config, adds, err = partsOf(base.image); err != nil {
			return Ref{}, fmt.Errorf("cannot use the base %s: %w", r.Base, err)
		}
	}
	files := map[string]string{}
	maps.Copy(files, r.Files)
	for name, file := range r.Programs {
		files[path.Join(ProgramsDir, name)] = file
	}
	layer, err := layerOf(files)
	if err != nil {
		return Ref{}, err
	}
	if config.Config.Labels == nil {
		config.Config.Labels = map[string]string{}
	}
	config.Config.Labels[versionLabel] = r.Version
	// Appending counts the layers and their history anew.
	config.RootFS, config.History = v1.RootFS{Type: "layers"}, nil
	image, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), config)
	if err == nil {
		image, err = mutate.Append(image, append(adds, mutate.Addendum{Layer: layer, History: v1.History{CreatedBy: "bulkhead image build"}})...)
	}
	if err != nil {
		return Ref{}, err
	}
	return write(ctx, image, out)
}

// partsOf returns a base's settings, and its layers as an OCI manifest names them.
func partsOf(base v1.Image) (*v1.ConfigFile, []mutate.Addendum, error) {
	config, err := base.ConfigFile()
	if err != nil {
		return nil, nil, err
	}
	layers, err := base.Layers()
	if err != nil {
		return nil, nil, err
	}
	history := slices.DeleteFunc(slices.Clone(config.History), func(h v1.History) bool { return h.EmptyLayer })
	adds := make([]mutate.Addendum, len(layers))
	for i, layer := range layers {
		kind, err := layer.MediaType()
		if err != nil {
			return nil, nil, err
		}
		kind = cmp.Or(map[types.MediaType]types.MediaType{types.DockerLayer: types.OCILayer, types.DockerUncompressedLayer: types.OCIUncompressedLayer}[kind], kind)
		if adds[i] = (mutate.Addendum{Layer: layer, MediaType: kind}); len(history) == len(layers) {
			adds[i].History = history[i]
		}
	}
	return config.DeepCopy(), adds, nil
}

// layerOf packs files, which are the host's by their paths in the image. All are root's, and anyone can read and run them.
func layerOf(files map[string]string) (v1.Layer, error) {
	var packed bytes.Buffer
	archive, made := tar.NewWriter(&packed), map[string]bool{"/": true}
	var makeFolder func(string) error
	makeFolder = func(dir string) error {
		if made[dir] {
			return nil
		}
		made[dir] = true
		return cmp.Or(makeFolder(path.Dir(dir)), archive.WriteHeader(header(dir[1:]+"/", tar.TypeDir, 0o755, 0)))
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if !path.IsAbs(name) || path.Clean(name) != name || name == "/" {
			return nil, fmt.Errorf("%q is not a clean, absolute path in the image", name)
		}
		content, err := os.ReadFile(files[name])
		if err == nil {
			err = cmp.Or(makeFolder(path.Dir(name)), archive.WriteHeader(header(name[1:], tar.TypeReg, 0o755, int64(len(content)))))
		}
		if err == nil {
			_, err = archive.Write(content)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed.Bytes())), nil },
		tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}

func header(name string, kind byte, mode, size int64) *tar.Header {
	return &tar.Header{Name: name, Typeflag: kind, Mode: mode, Size: size, ModTime: time.Unix(0, 0)}
}
