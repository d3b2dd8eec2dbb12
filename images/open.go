package images

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

// opened is one image whose every blob matches its digest.
type opened struct {
	image v1.Image
	temp  string
}

func (o opened) close() { _ = os.RemoveAll(o.temp) }

// open finds the one Linux image for arch in an archive or a layout's folder. With no arch, any will do.
func open(ctx context.Context, file, arch string) (o opened, err error) {
	defer func() {
		if err != nil {
			o.close()
		}
	}()
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return o, errors.Unwrap(err)
	case info.IsDir():
		o.image, err = fromLayout(file, arch)
	case !info.Mode().IsRegular():
		return o, errors.New("it is not a file")
	case info.Size() > MaxArchive:
		return o, errLarge
	default:
		if o.temp, err = os.MkdirTemp("", "bulkhead-image-"); err == nil {
			o.image, err = fromArchive(ctx, file, o.temp, arch)
		}
	}
	if err != nil {
		return o, err
	}
	config, err := o.image.ConfigFile()
	if err != nil {
		return o, damaged(err)
	} else if len(config.RootFS.DiffIDs) > maxLayers {
		return o, errLayers
	} else if config.OS != "linux" || arch != "" && config.Architecture != arch {
		return o, fmt.Errorf("it is for %.40q, and not for linux/%s", config.OS+"/"+config.Architecture, arch)
	} else if err := measure(ctx, o.image, MaxArchive); err != nil {
		return o, damaged(err)
	} else if err := validate.Image(o.image); err != nil {
		return o, damaged(err)
	}
	return o, nil
}

func damaged(err error) error {
	if errors.As(err, new(refusal)) {
		return err
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	return fmt.Errorf("it is damaged or incomplete: %.300s\nCopy it again.", first)
}

var layoutFile = regexp.MustCompile(`^(index\.json|blobs/sha256/[0-9a-f]{64})$`)

// fromArchive copies what belongs to an OCI layout into temp. An archive with none is taken for Docker's older form.
func fromArchive(ctx context.Context, file, temp, arch string) (v1.Image, error) {
	in, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	if err := os.MkdirAll(filepath.Join(temp, "blobs", "sha256"), 0o700); err != nil {
		return nil, err
	}
	archive, seen, room := tar.NewReader(in), map[string]fs.FileInfo{}, int64(MaxArchive)
	for count := 0; ; count++ {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil && count == 0 {
			return nil, errors.New("it is not a tar file\nIf it is compressed, decompress it first.")
		} else if err != nil {
			return nil, damaged(err)
		}
		name := path.Clean(entry.Name)
		// A sparse entry can be larger than its archive.
		if room -= entry.Size; room < 0 {
			return nil, errLarge
		} else if count == maxEntries {
			return nil, refuse("it holds over %d files", maxEntries)
		}
		if entry.Typeflag == tar.TypeReg && layoutFile.MatchString(name) {
			if err := errors.Join(ctx.Err(), save(filepath.Join(temp, filepath.FromSlash(name)), archive)); errors.Is(err, io.ErrUnexpectedEOF) {
				return nil, damaged(err)
			} else if err != nil {
				return nil, err
			}
		}
		if seen[name] == nil { // the library takes the first
			if entry.Typeflag == tar.TypeLink {
				entry.Typeflag = tar.TypeSymlink // it follows both, and FileInfo shows only this one as a link
			}
			seen[name] = entry.FileInfo()
		}
	}
	switch {
	case seen["index.json"] != nil:
		return fromLayout(temp, arch)
	case seen["manifest.json"] != nil:
		return fromDocker(file, seen)
	}
	return nil, errors.New("it holds no image\nMake one with `docker save`, `podman save` or `ctr images export`.")
}

// fromDocker reads Docker's older form, whose entries have been seen.
func fromDocker(file string, seen map[string]fs.FileInfo) (v1.Image, error) {
	if err := checkDocument("manifest.json", seen["manifest.json"]); err != nil {
		return nil, err
	}
	listing, err := tarball.LoadManifest(func() (io.ReadCloser, error) { return os.Open(file) })
	if err != nil {
		return nil, damaged(err)
	}
	for _, image := range listing {
		if config := seen[path.Clean(image.Config)]; config == nil {
			return nil, damaged(fmt.Errorf("%q is missing", image.Config))
		} else if err := checkDocument(image.Config, config); err != nil {
			return nil, err
		} else if len(image.Layers) > maxLayers {
			return nil, errLayers
		}
	}
	return tarball.ImageFromPath(file, nil)
}

func save(file string, from io.Reader) error {
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, from)
	return errors.Join(err, out.Close())
}

func fromLayout(dir, arch string) (v1.Image, error) {
	if info, err := os.Stat(filepath.Join(dir, "index.json")); err == nil {
		if err := checkDocument("index.json", info); err != nil {
			return nil, err
		}
	}
	index, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return nil, errors.New("it has no index.json, so it is not an OCI layout")
	}
	s := search{dir: dir, arch: arch}
	if err := s.in(index); err != nil {
		return nil, damaged(err)
	}
	switch len(s.found) {
	case 0:
		return nil, fmt.Errorf("it holds no image for linux/%s", arch)
	case 1:
		return s.found[0], nil
	}
	return nil, fmt.Errorf("it holds %d images\nSave only the one that you want.", len(s.found))
}

// search walks nested indexes. One lists every platform, though an export often has the blobs of only one.
type search struct {
	dir, arch string
	seen      []v1.Hash
	found     []v1.Image
}

func (s *search) in(index v1.ImageIndex) error {
	listing, err := index.IndexManifest()
	if err != nil {
		return err
	}
	for _, entry := range listing.Manifests {
		if p := entry.Platform; slices.Contains(s.seen, entry.Digest) || p != nil && (p.OS != "linux" || s.arch != "" && p.Architecture != s.arch) {
			continue
		}
		if s.seen = append(s.seen, entry.Digest); len(s.seen) > maxManifests {
			return refuse("it lists over %d manifests", maxManifests)
		}
		if err := s.check(entry.Digest); err != nil {
			return err
		}
		if entry.MediaType.IsIndex() {
			inner, err := index.ImageIndex(entry.Digest)
			if err == nil {
				err = s.in(inner)
			}
			if err != nil {
				return err
			}
		} else if entry.MediaType.IsImage() {
			if err := s.take(index, entry.Digest); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *search) take(index v1.ImageIndex, digest v1.Hash) error {
	image, err := index.Image(digest)
	if err != nil {
		return err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return err
	} else if len(manifest.Layers) > maxLayers {
		return errLayers
	}
	s.found = append(s.found, image)
	return s.check(manifest.Config.Digest)
}

// check holds a document to its size and its digest, before the library reads it whole.
func (s *search) check(digest v1.Hash) error {
	if info, err := os.Stat(filepath.Join(s.dir, blobPath(digest))); err == nil {
		if err := checkDocument(digest.String(), info); err != nil {
			return err
		}
	}
	file, err := layout.Path(s.dir).Blob(digest)
	if err != nil {
		return fmt.Errorf("%s is missing", digest)
	}
	defer file.Close()
	sum, _, err := v1.SHA256(io.LimitReader(file, maxDocument))
	if err == nil && sum != digest {
		err = fmt.Errorf("%s does not match its digest", digest)
	}
	return err
}
