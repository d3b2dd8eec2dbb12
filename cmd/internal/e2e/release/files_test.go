//go:build dist && linux

package release

import (
	"bytes"
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func read(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return content
}

// another is a builder who differs in all that should not matter.
const another = `umask 077; export TZ=XYZ-14 LC_ALL=C.UTF-8 LANGUAGE=tr USER=another GOAMD64=v3 GOFLAGS=-gcflags=-N GOMAXPROCS=3`

// sameAsReleased builds again, and returns the new checksums.
func sameAsReleased(t *testing.T, command string) string {
	t.Parallel()
	clone := filepath.Join(t.TempDir(), "a longer path")
	output(t, inClone(another, clone, command+"; cd dist; sha256sum --check SHA256SUMS"))
	sums := string(read(t, clone, "dist", "SHA256SUMS"))
	first := filepath.Dir(released(t, "SHA256SUMS")[0])
	for line := range strings.Lines(sums) {
		if sum, name, _ := strings.Cut(strings.TrimSpace(line), "  "); sum != fmt.Sprintf("%x", sha256.Sum256(read(t, first, name))) {
			t.Errorf("%s differs", name)
		}
	}
	return sums
}

func TestTwoBuildsOfOneCommitAreIdentical(t *testing.T) {
	if second, first := sameAsReleased(t, "make dist"), string(read(t, released(t, "SHA256SUMS")[0])); first != second {
		t.Errorf("first:\n%s\nsecond:\n%s", first, second)
	}
}

func TestABuildWithNoCacheIsIdentical(t *testing.T) {
	if sums := sameAsReleased(t, "GOCACHE="+t.TempDir()+" make dist TARGETS=linux/"+runtime.GOARCH); strings.Count(sums, "\n") != 3 {
		t.Errorf("want an archive and two packages:\n%s", sums)
	}
}

func TestSigningListsTheChecksumsAsTheBuilderDoes(t *testing.T) {
	sums := released(t, "SHA256SUMS")[0]
	list := regexp.MustCompile(`(?m)^(sha256sum .*) >SHA256SUMS$`).FindStringSubmatch(documented(t, "Signing"))
	if list == nil {
		t.Fatal("the steps for signing write no SHA256SUMS")
	}
	output(t, shell(`cd "$1"; `+list[1]+` | diff - SHA256SUMS`, filepath.Dir(sums)))
}

func TestWhatIsNotCommittedShowsInTheVersion(t *testing.T) {
	clone := filepath.Join(t.TempDir(), "clone")
	output(t, inClone("true", clone, "git tag v9.8.7; git config status.showUntrackedFiles no; echo own.go >>.git/info/exclude"))
	for change, want := range map[string]string{
		"true": "v9.8.7",
		"mkdir bin dist; touch bin/a dist/a docs/.a.md.swp": "v9.8.7",
		"echo >>README.md":                    "v9.8.7-dirty",
		"touch docs/new.md":                   "v9.8.7-dirty",
		"touch policy/own.go":                 "v9.8.7-dirty",
		"touch docs/new.md; echo >>README.md": "v9.8.7-dirty",
	} {
		holds(t, output(t, shell(`cd "$1"; unset VERSION; git reset -q --hard; git clean -qfdx; `+change+`; make -n dist`, clone)), "-version '"+want+"'")
	}
}

func TestTheManualHasThePagesAndManifestsThatItNames(t *testing.T) {
	unpacked := t.TempDir()
	output(t, exec.Command("tar", "-xzf", released(t, native+".tar.gz")[0], "-C", unpacked, "--strip-components=4", "--wildcards", "*/share/doc/bulkhead"))
	top, _ := filepath.Glob(unpacked + "/*.md")
	guides, _ := filepath.Glob(unpacked + "/docs/*.md")
	// Any other link leads into the source.
	link := regexp.MustCompile(`\]\(([\w./-]+\.(?:md|yaml|svg|png))[#)]`)
	for _, page := range slices.Concat(top, guides) {
		for _, found := range link.FindAllSubmatch(read(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), string(found[1]))); err != nil {
				t.Errorf("a link in %s: %v", filepath.Base(page), err)
			}
		}
	}
	holds(t, string(read(t, unpacked, "docs/kubernetes.md")), "-f images/kubernetes ")
	output(t, exec.Command("diff", "-r", filepath.Join(repository, "images/kubernetes"), filepath.Join(unpacked, "images/kubernetes")))
}

func TestEachArchiveIsWhole(t *testing.T) {
	t.Parallel()
	unpacked := t.TempDir()
	for _, path := range released(t, "") {
		if strings.HasSuffix(path, ".zip") {
			output(t, exec.Command("unzip", "-q", path, "-d", unpacked))
		} else if strings.HasSuffix(path, ".tar.gz") {
			output(t, exec.Command("tar", "-xzf", path, "-C", unpacked))
		}
	}
	tops, err := os.ReadDir(unpacked)
	must(t, err)
	places := append(strings.Fields(output(t, exec.Command("go", "env", "GOMODCACHE"))), scratch, repository)
	for _, top := range tops {
		dir, words := filepath.Join(unpacked, top.Name()), strings.Split(top.Name(), "-")
		system, arch := words[len(words)-2], words[len(words)-1]
		programs := map[string]string{"lib/bulkhead/bulkhead-worker-linux-amd64": "linux/amd64", "lib/bulkhead/bulkhead-worker-linux-arm64": "linux/arm64"}
		for _, suffix := range []string{"", "-supervisor", "-agent", "-worker", "-store", "-container"} {
			if system != "windows" {
				programs["bin/bulkhead"+suffix] = system + "/" + arch
			} else if suffix != "-container" {
				programs["bin/bulkhead"+suffix+".exe"] = system + "/" + arch
			}
		}
		notices := string(read(t, dir, "share/doc/bulkhead/THIRD-PARTY-NOTICES"))
		holds(t, notices, "The Go Authors", "Charmbracelet", "Mozilla NSS", "Mozilla Public License", "--- NOTICE")
		for name, target := range programs {
			content := read(t, dir, name)
			info, err := buildinfo.Read(bytes.NewReader(content))
			must(t, err)
			goos, goarch, _ := strings.Cut(target, "/")
			holds(t, info.String(), "GOOS="+goos, "GOARCH="+goarch)
			bill := string(read(t, dir, "share/doc/bulkhead/sbom", strings.TrimSuffix(filepath.Base(name), ".exe")+".cdx.json"))
			holds(t, bill, fmt.Sprintf("%x", sha256.Sum256(content)))
			for _, module := range info.Deps {
				holds(t, bill, "pkg:golang/"+module.Path+"@")
				holds(t, notices, module.Path+" "+module.Version)
			}
			if slices.ContainsFunc(places, func(place string) bool { return bytes.Contains(content, []byte(place)) }) {
				t.Errorf("%s of %s holds one of %q", name, top.Name(), places)
			}
		}
		for _, name := range []string{"doc/bulkhead/LICENSE", "doc/bulkhead/docs/install.md", "man/man1/bulkhead.1", "bash-completion/completions/bulkhead",
			"zsh/site-functions/_bulkhead", "fish/vendor_completions.d/bulkhead.fish", "pwsh/completions/bulkhead.ps1", "../lib/bulkhead/apparmor/bulkhead-bwrap"} {
			holds(t, strings.ToLower(string(read(t, dir, "share", name))), map[bool]string{true: "apache", false: "bulkhead"}[strings.HasSuffix(name, "LICENSE")])
		}
	}
	output(t, exec.Command("go", "test", "-C", filepath.Join(repository, "cmd/internal/dist"), "./internal/sbom", "-released", unpacked+"/*/share/doc/bulkhead/sbom/*"))
}
