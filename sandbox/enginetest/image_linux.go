package enginetest

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"testing"
)

// Toolbox is the name of the image that ToolboxArchive holds.
const Toolbox = "example.test/toolbox:1"

// ToolboxArchive is a small image as `docker save` writes it. It has this machine's busybox in
// /opt/tools, which is on its PATH, no git and no bash, and sets FLAVOUR.
func ToolboxArchive(t testing.TB, flavour string) []byte {
	t.Helper()
	busybox, err := exec.LookPath("busybox")
	must(t, err)
	libraries, _ := exec.Command("ldd", busybox).Output() // a static one has none
	var layer, archive bytes.Buffer
	files := tar.NewWriter(&layer)
	add := func(name string, content []byte) {
		must(t, files.WriteHeader(&tar.Header{Name: strings.TrimPrefix(name, "/"), Mode: 0o755, Size: int64(len(content))}))
		_, err := files.Write(content)
		must(t, err)
	}
	for _, path := range append(regexp.MustCompile(`/\S+`).FindAllString(string(libraries), -1), busybox) {
		content, err := os.ReadFile(path)
		must(t, err)
		add(strings.Replace(path, busybox, "/opt/tools/busybox", 1), content)
	}
	for _, path := range []string{"bin/sh", "opt/tools/cat", "opt/tools/touch", "opt/tools/grep"} {
		must(t, files.WriteHeader(&tar.Header{Typeflag: tar.TypeSymlink, Name: path, Linkname: "/opt/tools/busybox", Mode: 0o777}))
	}
	must(t, files.Close())

	config := fmt.Appendf(nil, `{"os":"linux","architecture":%q,"rootfs":{"type":"layers","diff_ids":["sha256:%x"]},"config":
		{"Env":["PATH=/opt/tools:/bin","FLAVOUR=%s","HOME=/root"],"User":"12345","WorkingDir":"/missing","Entrypoint":["/bin/false"],"Cmd":["more"]}}`,
		runtime.GOARCH, sha256.Sum256(layer.Bytes()), flavour)
	configName := fmt.Sprintf("%x.json", sha256.Sum256(config))
	files = tar.NewWriter(&archive)
	add("layer.tar", layer.Bytes())
	add(configName, config)
	add("manifest.json", fmt.Appendf(nil, `[{"Config":%q,"RepoTags":[%q],"Layers":["layer.tar"]}]`, configName, Toolbox))
	must(t, files.Close())
	return archive.Bytes()
}

func (e Engine) with(key, value string) map[string]string {
	options := map[string]string{key: value}
	maps.Copy(options, e.Options)
	return options
}

// Image checks a toolchain image, which load puts in the engine.
func (e Engine) Image(t *testing.T, load func(archive []byte) error) {
	q := e.query(t)
	q.Options = e.with("image", Toolbox)
	if _, err := e.New().Probe(t.Context(), q); err == nil || !strings.Contains(err.Error(), "Bulkhead pulls nothing") {
		t.Errorf("a missing image gave %v", err)
	}
	if load([]byte("no archive")) == nil {
		t.Error("text was loaded as an image")
	}
	must(t, load(ToolboxArchive(t, "first")))
	first, err := e.New().Probe(t.Context(), q)
	must(t, err)
	if !strings.HasPrefix(first.Image.Ref, Toolbox) || !strings.Contains(first.Image.Ref, "sha256:") || first.Toolchains[0].Root != first.Image.Ref {
		t.Errorf("the image is shown as %q and %v", first.Image.Ref, first.Toolchains)
	}
	_, shell := e.shell(t, q)
	got := shell(`echo $FLAVOUR $(command -v cat) && touch file "$HOME/file" /tmp/file && grep -q localhost /etc/hosts &&
		! touch /opt/tools/file 2>/dev/null && test ! -e /usr/bin`)
	if got.Err != "" || got.Out != "first /opt/tools/cat\n" {
		t.Errorf("%+v", got)
	}
}

// SocketIsOutOfReach checks that no grant can hold the socket at which the engine takes orders.
func (e Engine) SocketIsOutOfReach(t *testing.T, socket string) {
	folder := socket[:strings.LastIndex(socket, "/")]
	refused := func(err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "a container engine takes orders at") {
			t.Errorf("%s was granted: %v", folder, err)
		}
	}
	q, b := e.query(t), e.New()
	q.AllowRead = []string{folder}
	_, err := b.Probe(t.Context(), q)
	refused(err)

	// As for an MCP server, whose paths a probe does not judge.
	q.AllowRead = nil
	_, err = b.Probe(t.Context(), q)
	must(t, err)
	for _, path := range []string{folder, socket} {
		refused(startWith(t, b, q.Program, path))
	}
	must(t, startWith(t, b, q.Program, q.Workspace))
}
