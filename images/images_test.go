package images

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func file(t testing.TB, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	check(os.WriteFile(path, content, 0o600))
	return path
}

func build(t testing.TB, r Recipe) (Ref, []byte) {
	t.Helper()
	if r.Programs == nil {
		r.Programs = map[string]string{"bulkhead-worker": file(t, []byte("worker"))}
	}
	var out bytes.Buffer
	ref, err := Build(t.Context(), r, &out)
	if err != nil {
		t.Fatal(err)
	}
	return ref, out.Bytes()
}

// unpack gives the content of each file in a tar stream.
func unpack(from io.Reader) map[string]string {
	files := map[string]string{}
	for archive := tar.NewReader(from); ; {
		entry, err := archive.Next()
		if err != nil {
			return files
		} else if entry.Typeflag == tar.TypeReg {
			files[entry.Name] = string(must(io.ReadAll(archive)))
		}
	}
}

func pack(files map[string]string) []byte {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		check(archive.WriteHeader(header(name, tar.TypeReg, 0o644, int64(len(files[name])))))
		must(io.WriteString(archive, files[name]))
	}
	check(archive.Close())
	return out.Bytes()
}

func baseFor(t testing.TB, arch string) v1.Image {
	layer := must(layerOf(map[string]string{"/bin/sh": file(t, []byte("shell for "+arch))}))
	config := &v1.ConfigFile{OS: "linux", Architecture: arch, Config: v1.Config{Env: []string{"PATH=/opt/go/bin:/bin"}}, RootFS: v1.RootFS{Type: "layers"}}
	return must(mutate.AppendLayers(must(mutate.ConfigFile(empty.Image, config)), layer))
}

func TestTheSameProgramsGiveTheSameFile(t *testing.T) {
	first, one := build(t, Recipe{Version: "1"})
	elsewhere := file(t, []byte("worker"))
	check(os.Chmod(elsewhere, 0o700))
	check(os.Chtimes(elsewhere, time.Unix(1e9, 0), time.Unix(1e9, 0)))
	second, two := build(t, Recipe{Version: "1", Programs: map[string]string{"bulkhead-worker": elsewhere}})
	if first != second || !bytes.Equal(one, two) {
		t.Errorf("got %s, and then %s", first, second)
	}
	if other, _ := build(t, Recipe{Version: "1", Programs: map[string]string{"bulkhead-worker": file(t, []byte("Worker"))}}); other == first {
		t.Error("another program gave the same digest")
	}
}

func TestEachFormOfBaseKeepsItsFilesAndItsPath(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "saved.tar")
	check(tarball.WriteToFile(saved, must(name.NewTag("example.com/base:1")), baseFor(t, "arm64")))
	platforms := v1.ImageIndex(empty.Index)
	for _, arch := range []string{"amd64", "arm64"} {
		platforms = mutate.AppendManifests(platforms, mutate.IndexAddendum{Add: baseFor(t, arch), Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}})
	}
	folder := t.TempDir()
	must(layout.Write(folder, mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: platforms})))
	// An export of one platform still lists the others.
	check(os.Remove(filepath.Join(folder, blobPath(must(baseFor(t, "amd64").Digest())))))
	var archive bytes.Buffer
	packer := tar.NewWriter(&archive)
	check(packer.AddFS(os.DirFS(folder)))
	check(packer.Close())

	for form, base := range map[string]string{"docker save": saved, "layout": folder, "OCI archive": file(t, archive.Bytes())} {
		_, built := build(t, Recipe{Base: base, Arch: "arm64"})
		// Docker's reader, and then the OCI one.
		for _, image := range []v1.Image{must(tarball.ImageFromPath(file(t, built), nil)), must(fromArchive(t.Context(), file(t, built), t.TempDir(), "arm64"))} {
			want := map[string]string{"bin/sh": "shell for arm64", "bulkhead/bulkhead-worker": "worker"}
			if got := unpack(mutate.Extract(image)); !maps.Equal(got, want) {
				t.Errorf("%s: got %v", form, got)
			}
			if env := must(image.ConfigFile()).Config.Env; !slices.Equal(env, []string{"PATH=/opt/go/bin:/bin"}) {
				t.Errorf("%s: got %v", form, env)
			}
		}
		if _, err := Build(t.Context(), Recipe{Base: base, Arch: "riscv64"}, io.Discard); err == nil || !strings.Contains(err.Error(), "linux/riscv64") {
			t.Errorf("%s for another processor: got %v", form, err)
		}
	}
}

func TestAnImportKeepsTheDigestAndRefusesAnyChange(t *testing.T) {
	ref, whole := build(t, Recipe{})
	other, _ := build(t, Recipe{Version: "2"})
	shelf := Shelf(filepath.Join(t.TempDir(), "images"))
	var zipped bytes.Buffer
	zipper := gzip.NewWriter(&zipped)
	must(zipper.Write(whole))
	check(zipper.Close())
	type refusal struct {
		archive []byte
		want    Ref
		says    string
	}
	refusals := map[string]refusal{
		"cut":        {whole[:len(whole)-1500], Ref{}, "damaged"},
		"compressed": {zipped.Bytes(), Ref{}, "decompress"},
		"no image":   {pack(map[string]string{"README": "hello"}), Ref{}, "no image"},
		"another":    {whole, other, "another image"},
	}
	for name := range unpack(bytes.NewReader(whole)) {
		if files := unpack(bytes.NewReader(whole)); strings.HasPrefix(name, "blobs/") {
			files[name] += " "
			refusals["changed "+name] = refusal{pack(files), Ref{}, "damaged"}
			delete(files, name)
			refusals["without "+name] = refusal{pack(files), Ref{}, "damaged"}
		}
	}
	for what, r := range refusals {
		if _, err := shelf.Import(t.Context(), file(t, r.archive), r.want); err == nil || !strings.Contains(err.Error(), r.says) {
			t.Errorf("%s: got %v", what, err)
		}
	}
	if left, _ := os.ReadDir(string(shelf)); len(left) > 0 {
		t.Errorf("the refusals left %v", left)
	}
	if got := must(shelf.Import(t.Context(), file(t, whole), ref)); got != ref {
		t.Errorf("got %s, want %s", got, ref)
	}
	if all := must(shelf.List()); len(all) != 1 || all[0].Ref != ref || all[0].Size != int64(len(whole)) {
		t.Errorf("got %v", all)
	}
	check(shelf.Remove(ref))
	if _, err := shelf.Open(ref); err == nil || !strings.Contains(err.Error(), "there is no image") {
		t.Errorf("got %v", err)
	}
}

func TestAnArchiveNamesNothingOnTheMachineOrInTheEngine(t *testing.T) {
	_, whole := build(t, Recipe{})
	outside := filepath.Join(t.TempDir(), "planted")
	files := unpack(bytes.NewReader(whole))
	files["index.json"] = strings.ReplaceAll(files["index.json"], Repository, "example.com/trusted")
	files[outside], files["blobs/sha256/"+strings.Repeat("../", 20)+outside] = "x", "x"
	shelf := Shelf(t.TempDir())
	kept := must(shelf.Open(must(shelf.Import(t.Context(), file(t, pack(files)), Ref{}))))
	defer kept.Close()
	if !bytes.Equal(must(io.ReadAll(kept)), whole) {
		t.Error("what is kept differs from what was built")
	}
	if _, err := os.Stat(outside); err == nil {
		t.Error("the archive wrote outside")
	}
}

func TestTheFirstFormOfArchiveStillImports(t *testing.T) {
	want := must(ParseRef(string(must(os.ReadFile("testdata/image-v1.digest")))))
	if _, err := Shelf(t.TempDir()).Import(t.Context(), "testdata/image-v1.tar", want); err != nil {
		t.Fatal(err)
	}
}

func FuzzImport(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/image-v1.tar")))
	f.Add(pack(map[string]string{"manifest.json": `[{"Config":"c","Layers":["l"]}]`, "c": `{"os":"linux"}`, "l": ""}))
	f.Add(pack(map[string]string{"index.json": `{"manifests":[{"mediaType":"application/vnd.oci.image.index.v1+json"}]}`}))
	f.Fuzz(func(t *testing.T, archive []byte) {
		shelf := Shelf(t.TempDir())
		if ref, err := shelf.Import(t.Context(), file(t, archive), Ref{}); err == nil {
			if _, err := shelf.Import(t.Context(), shelf.file(ref), ref); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func FuzzParseRef(f *testing.F) {
	f.Add(" " + Repository + "@SHA256:" + strings.Repeat("aB", 32) + "\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		ref, err := ParseRef(text)
		if err != nil {
			return
		}
		if again, err := ParseRef(ref.String()); again != ref || len(ref.hex) != 64 || strings.Trim(ref.hex, "0123456789abcdef") != "" {
			t.Fatalf("%q is %q, and then %q (%v)", text, ref, again, err)
		}
	})
}
