// Package images carries an image from one user to another's engine, by the commands of the manual.
package images

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"bulkhead/cmd/internal/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

func pack(t *testing.T, namesAndContents ...string) string {
	var out bytes.Buffer
	archive := tar.NewWriter(&out)
	for i := 0; i < len(namesAndContents); i += 2 {
		content := namesAndContents[i+1]
		if err := archive.WriteHeader(&tar.Header{Name: namesAndContents[i], Mode: 0o755, Size: int64(len(content))}); err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(archive, content)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

// base is a file as `docker save` makes it, with this machine's busybox and its libraries.
func base(t *testing.T) string {
	u := harness.New(t)
	busybox := harness.Need(t, "busybox")
	files := []string{"bin/sh", u.Read(busybox), "etc/toolchain", "the image's own\n"}
	libraries, _ := u.Program(harness.Need(t, "ldd"), busybox).Output() // a static one has none
	for word := range strings.FieldsSeq(string(libraries)) {
		if strings.HasPrefix(word, "/") {
			files = append(files, word[1:], u.Read(word))
		}
	}
	layer := pack(t, files...)
	config := fmt.Sprintf(`{"os":"linux","architecture":%q,"config":{"Env":["PATH=/bin"]},"rootfs":{"type":"layers","diff_ids":["sha256:%x"]}}`, runtime.GOARCH, sha256.Sum256([]byte(layer)))
	return u.Write("base.tar", pack(t, "manifest.json", `[{"Config":"config.json","Layers":["layer.tar"]}]`, "config.json", config, "layer.tar", layer))
}

func succeed(t *testing.T, u *harness.User, args ...string) string {
	t.Helper()
	r := u.Run(args...)
	if r.Code != 0 {
		t.Fatalf("%q: %s", args, r)
	}
	return strings.TrimSpace(r.Stdout)
}

func TestAnImageIsCarriedAsOneFile(t *testing.T) {
	maker, from := harness.New(t), base(t)
	name := succeed(t, maker, "image", "build", "--base", from)
	if again := succeed(t, harness.New(t), "image", "build", "--base", from); again != name || !strings.HasPrefix(name, "bulkhead.local/workers@sha256:") {
		t.Errorf("got %s, and then %s", name, again)
	}
	file := maker.Workspace + "/workers.tar"
	succeed(t, maker, "image", "export", file)
	if r := maker.Run("image", "export", from); r.Code != 1 || !strings.Contains(r.Stderr, "exists") {
		t.Errorf("a file was replaced: %s", r)
	}
	succeed(t, maker, "image", "remove", name)
	if _, err := os.Stat(file); err != nil || succeed(t, maker, "image", "list") != "" {
		t.Errorf("the exported file is gone, or the kept one is not: %v", err)
	}
	for _, mode := range []string{"containerd", "podman"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			u := harness.New(t)
			u.UseEngine(mode)
			read := []string{"exec", "--image", name, "--", "sh", "-c", "read line </etc/toolchain; echo $line"}
			if r := u.Run(read...); r.Code == 0 || !strings.Contains(r.Stderr, "bulkhead image import") {
				t.Errorf("before the import: %s", r)
			}
			succeed(t, u, "image", "import", file, "--digest", name)
			if got := succeed(t, u, read...); got != "the image's own" {
				t.Errorf("got %q", got)
			}
			if onTop := succeed(t, u, "image", "build", "--base", name); onTop == name || !strings.Contains(succeed(t, u, "image", "list"), onTop) {
				t.Errorf("on the engine's image: got %s", onTop)
			}
		})
	}
}
