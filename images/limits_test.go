package images

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
)

func padded(document string, size int) string {
	return document + strings.Repeat(" ", size-len(document))
}

// olderForm is an image with no layers, as an old `docker save` writes it.
func olderForm() map[string]string {
	return map[string]string{"manifest.json": `[{"Config":"config"}]`, "config": `{"os":"linux","rootfs":{"type":"layers"}}`}
}

func folderWith(t *testing.T, image v1.Image) string {
	folder := t.TempDir()
	must(layout.Write(folder, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: image})))
	return folder
}

func TestAnImageKeepsToItsLimits(t *testing.T) {
	entries := func(count int) string {
		files := olderForm()
		for i := len(files); i < count; i++ {
			files[fmt.Sprint(i)] = ""
		}
		return file(t, pack(files))
	}
	document := func(name string, size int) string {
		files := olderForm()
		files[name] = padded(files[name], size)
		return file(t, pack(files))
	}
	index := func(size int) string {
		path := filepath.Join(folderWith(t, baseFor(t, "arm64")), "index.json")
		check(os.WriteFile(path, []byte(padded(string(must(os.ReadFile(path))), size)), 0o600))
		return filepath.Dir(path)
	}
	layers := func(count int) string {
		base := baseFor(t, "arm64")
		return folderWith(t, must(mutate.AppendLayers(base, slices.Repeat(must(base.Layers()), count-1)...)))
	}
	manifests := func(others int) string {
		folder := layout.Path(folderWith(t, baseFor(t, "arm64")))
		listing := must(must(folder.ImageIndex()).IndexManifest())
		for i := range others {
			sum, _, _ := v1.SHA256(strings.NewReader(fmt.Sprint(i)))
			check(os.WriteFile(filepath.Join(string(folder), blobPath(sum)), fmt.Append(nil, i), 0o600))
			listing.Manifests = append(listing.Manifests, v1.Descriptor{Digest: sum})
		}
		check(folder.WriteFile("index.json", must(json.Marshal(listing)), 0o600))
		return string(folder)
	}
	var promise bytes.Buffer
	check(tar.NewWriter(&promise).WriteHeader(header("layer", tar.TypeReg, 0o644, MaxArchive+1)))
	manifest := folderWith(t, baseFor(t, "arm64"))
	check(os.Truncate(filepath.Join(manifest, blobPath(must(baseFor(t, "arm64").Digest()))), maxDocument+1))
	listed := olderForm()
	listed["manifest.json"] = `[{"Config":"config","Layers":[` + strings.Repeat(`"config",`, maxLayers) + `"config"]}]`

	for name, c := range map[string][2]string{
		"the most files":            {entries(maxEntries), "<nil>"},
		"the largest listing":       {document("manifest.json", maxDocument), "<nil>"},
		"the largest configuration": {document("config", maxDocument), "<nil>"},
		"the largest index":         {index(maxDocument), "<nil>"},
		"the most manifests":        {manifests(maxManifests - 1), "<nil>"},
		"many layers":               {layers(128), "<nil>"},

		"one file more":          {entries(maxEntries + 1), "it holds over 10000 files"},
		"a larger listing":       {document("manifest.json", maxDocument+1), `"manifest.json" is over the limit of 8 MiB`},
		"a larger configuration": {document("config", maxDocument+1), `"config" is over the limit of 8 MiB`},
		"a larger index":         {index(maxDocument + 1), `"index.json" is over the limit of 8 MiB`},
		"a larger manifest":      {manifest, " is over the limit of 8 MiB"},
		"too many layers":        {layers(maxLayers + 1), "it has over 500 layers"},
		"too many, older form":   {file(t, pack(listed)), "it has over 500 layers"},
		"too many manifests":     {manifests(maxManifests), "it lists over 256 manifests"},
		"a large entry":          {file(t, promise.Bytes()), "it is over 64 GiB"},
	} {
		found, err := open(t.Context(), c[0], "")
		if found.close(); !strings.HasSuffix(fmt.Sprint(err), c[1]) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestLayersUnpackWithinTheLimit(t *testing.T) {
	const size = 1 << 20
	layer := must(layerOf(map[string]string{"/zeros": file(t, make([]byte, size))}))
	image := must(mutate.AppendLayers(empty.Image, layer, layer))
	if err := measure(t.Context(), image, 3*size); err != nil {
		t.Errorf("with room: %v", err)
	}
	if err := measure(t.Context(), image, 2*size); !errors.Is(err, errUnpacked) {
		t.Errorf("with too little: %v", err)
	}
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	if err := measure(ctx, image, 3*size); !errors.Is(err, context.Canceled) {
		t.Errorf("after an interrupt: %v", err)
	}
}
