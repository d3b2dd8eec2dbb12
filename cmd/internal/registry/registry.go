// Package registry is a package registry for tests, which Go, npm, pip, Cargo and Maven can use.
package registry

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// DebianMaven holds Maven's plugins and JUnit, as Debian installs them.
const DebianMaven = "/usr/share/maven-repo"

type files = map[string]string

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func zipped(t *testing.T, content files) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		file, err := w.Create(name)
		must(t, err)
		_, err = file.Write([]byte(content[name]))
		must(t, err)
	}
	must(t, w.Close())
	return b.String()
}

func tarred(t *testing.T, content files) string {
	var b bytes.Buffer
	packed := gzip.NewWriter(&b)
	w := tar.NewWriter(packed)
	for _, name := range slices.Sorted(maps.Keys(content)) {
		must(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content[name]))}))
		_, err := w.Write([]byte(content[name]))
		must(t, err)
	}
	must(t, w.Close())
	must(t, packed.Close())
	return b.String()
}

// Handler serves a package named seven to each toolchain. In its pages, BASE stands for its own address.
func Handler(t *testing.T, address func() string) http.Handler {
	crate := tarred(t, files{"seven-1.0.0/Cargo.toml": "[package]\nname = \"seven\"\nversion = \"1.0.0\"\n", "seven-1.0.0/src/lib.rs": "pub const N: u32 = 7;\n"})
	tarball := tarred(t, files{"package/package.json": `{"name":"@company/seven","version":"1.0.0"}`, "package/index.js": "module.exports = 7;\n"})
	pages := files{
		"/go/example.test/seven/@v/list":        "v1.0.0\n",
		"/go/example.test/seven/@v/v1.0.0.info": `{"Version":"v1.0.0"}`,
		"/go/example.test/seven/@v/v1.0.0.mod":  "module example.test/seven\n",
		"/npm/@company/seven": fmt.Sprintf(`{"name":"@company/seven","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":{"name":"@company/seven",
			"version":"1.0.0","dist":{"tarball":"BASE/npm/seven-1.0.0.tgz","shasum":"%x"}}}}`, sha1.Sum([]byte(tarball))),
		"/pypi/seven/":       `<!DOCTYPE html><a href="BASE/pypi/seven-1.0.0-py3-none-any.whl">seven-1.0.0-py3-none-any.whl</a>`,
		"/cargo/config.json": `{"dl":"BASE/crates"}`,
		"/cargo/se/ve/seven": fmt.Sprintf(`{"name":"seven","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`+"\n", sha256.Sum256([]byte(crate))),
		"/hello":             "hello\n",
	}
	archives := files{
		"/go/example.test/seven/@v/v1.0.0.zip": zipped(t, files{"example.test/seven@v1.0.0/seven.go": "package seven\n\nconst N = 7\n"}),
		"/npm/seven-1.0.0.tgz":                 tarball,
		"/crates/seven/1.0.0/download":         crate,
		"/pypi/seven-1.0.0-py3-none-any.whl": zipped(t, files{"seven.py": "N = 7\n", "seven-1.0.0.dist-info/RECORD": "",
			"seven-1.0.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: seven\nVersion: 1.0.0\n",
			"seven-1.0.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"}),
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		if page, ok := pages[r.URL.Path]; ok {
			fmt.Fprint(w, strings.ReplaceAll(page, "BASE", address()))
		} else if archive, ok := archives[r.URL.Path]; ok {
			w.Header().Set("Content-Type", "application/octet-stream")
			fmt.Fprint(w, archive)
		} else if name, ok := strings.CutPrefix(path.Clean(r.URL.Path), "/maven/"); ok {
			serveMaven(w, r, name)
		} else {
			http.NotFound(w, r)
		}
	})
}

func serveMaven(w http.ResponseWriter, r *http.Request, name string) {
	name, checksum := strings.CutSuffix(name, ".sha1")
	// Maven asks for this version on behalf of any plugin that names none.
	name = strings.Replace(name, "plexus-utils/1.1/plexus-utils-1.1.", "plexus-utils/2.x/plexus-utils-2.x.", 1)
	content, err := os.ReadFile(path.Join(DebianMaven, name))
	switch {
	case err != nil:
		http.NotFound(w, r)
	case checksum:
		fmt.Fprintf(w, "%x", sha1.Sum(content))
	default:
		_, _ = w.Write(content)
	}
}
