package sandboxtest_test

import (
	"archive/zip"
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func goEnv(t *testing.T, name string) string {
	out, err := exec.Command("go", "env", name).Output()
	must(t, err)
	return strings.TrimSpace(string(out))
}

// moduleWithDependency writes a project, and downloads what it needs to cache.
func moduleWithDependency(t *testing.T, dir, cache string) {
	var archive bytes.Buffer
	zipper := zip.NewWriter(&archive)
	file, err := zipper.Create("example.com/dep@v1.0.0/dep.go")
	must(t, err)
	_, err = file.Write([]byte("package dep\nconst N = 7\n"))
	must(t, errors.Join(err, zipper.Close()))
	proxy := tempDir(t)
	write(t, proxy+"/example.com/dep/@v/v1.0.0.zip", archive.String())
	write(t, proxy+"/example.com/dep/@v/v1.0.0.mod", "module example.com/dep\n")
	write(t, proxy+"/example.com/dep/@v/v1.0.0.info", `{"Version":"v1.0.0"}`)
	write(t, dir+"/go.mod", "module app\ngo 1.21\nrequire example.com/dep v1.0.0\n")
	write(t, dir+"/app_test.go", `package app
import ("testing"; "example.com/dep")
func TestN(t *testing.T) { if t.TempDir(); dep.N != 7 { t.Fail() } }`)
	host(t, dir, "go mod tidy", "GOPROXY=file://"+proxy, "GOSUMDB=off", "GOFLAGS=-modcacherw", "GOMODCACHE="+cache)
}

func TestGoTestWorksOffline(t *testing.T) {
	t.Parallel()
	eachMode(t, modes, func(t *testing.T, mode string) {
		q := query(t)
		home := filepath.Dir(q.Workspace) + "/home"
		cache := home + "/go/pkg/mod"
		moduleWithDependency(t, q.Workspace, cache)
		write(t, home+"/.local/bin/token", "")
		must(t, os.Symlink(goEnv(t, "GOROOT")+"/bin/go", home+"/.local/bin/go"))
		// The tests' own build cache is lent, to spare compiling the standard library.
		warm, err := filepath.EvalSymlinks(goEnv(t, "GOCACHE"))
		must(t, err)
		q.AllowWrite, q.WarmCaches = []string{warm}, true
		q.Environ = append(q.Environ, "GOPROXY=off", "PATH="+home+"/.local/bin:"+os.Getenv("PATH"), "CGO_ENABLED="+goEnv(t, "CGO_ENABLED"))
		host(t, cache, "ls -lR --full-time . >../before")

		shell := startShell(t, mode, q)
		sh(t, shell, "GOCACHE='"+warm+"' go test -vet=off ./...")
		if private := sh(t, shell, "go env GOCACHE"); !strings.HasPrefix(private, q.CacheDir) {
			t.Errorf("the build cache is %s", private)
		}
		if mode != "off" {
			sh(t, shell, "ls "+cache+"/cache/download && { touch "+cache+"/new; true; } && ! cat "+home+"/.local/bin/token")
		}
		host(t, cache, "ls -lR --full-time . | cmp - ../before")
	})
}

func TestHomeIsKeptForTheProjectAndTempIsPrivate(t *testing.T) {
	q, other := query(t), query(t)
	other.CacheDir = q.CacheDir
	first := startShell(t, "bwrap", q)
	home := sh(t, first, `touch ~/kept /tmp/mine && printf %s "$HOME"`)
	sh(t, startShell(t, "bwrap", q), "test -e ~/kept && test ! -e /tmp/mine")
	sh(t, startShell(t, "bwrap", other), "test ! -e ~/kept && test ! -e "+home)
}

func TestWorkspaceNamedThroughALink(t *testing.T) {
	q := query(t)
	alias := tempDir(t) + "/alias"
	must(t, os.Symlink(q.Workspace, alias))
	q.Workspace = alias
	sh(t, startShell(t, "bwrap", q), "touch file && test -e "+alias+"/file")
}

func TestReadingTmpLeavesATempFolder(t *testing.T) {
	q := query(t)
	q.AllowRead = []string{"/tmp"}
	sh(t, startShell(t, "bwrap", q), `echo >"$(mktemp)" && touch file`)
}

func TestGitIsReadOnlyInEveryLayout(t *testing.T) {
	const repo = "git init -q . && git commit -q --allow-empty -m first"
	for name, c := range map[string]struct{ setUp, protected string }{
		"clone":           {repo, ".git .git/config .git/hooks"},
		"separate folder": {"mkdir meta && git init -q --separate-git-dir meta/repo .", ".git meta/repo meta/repo/config"},
		"worktree inside": {repo + " && git worktree add -q trees/one", ".git trees/one/.git"},
		"submodule": {"mkdir ../lib && (cd ../lib && " + repo + ") && " + repo +
			" && git -c protocol.file.allow=always submodule -q add ../lib deps/lib", ".git deps/lib/.git"},
	} {
		t.Run(name, func(t *testing.T) {
			q := query(t)
			host(t, q.Workspace, c.setUp)
			shell := startShell(t, "bwrap", q)
			sh(t, shell, "git status && touch file && mv file moved")
			for path := range strings.FieldsSeq(c.protected) {
				sh(t, shell, "test -e "+path+" && ! touch "+path)
				for ; path != "."; path = filepath.Dir(path) {
					sh(t, shell, "! mv "+path+" "+path+".moved")
				}
			}
		})
	}
}

func TestGitPointerGivesNothing(t *testing.T) {
	q, secret := query(t), tempDir(t)
	write(t, secret+"/HEAD", "")
	write(t, q.Workspace+"/.git", "gitdir: "+secret+"\n")
	sh(t, startShell(t, "bwrap", q), "cat .git && ! cat "+secret+"/HEAD && ! rm .git")
}

func TestForeignABIIsKilled(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("the program is for i386")
	}
	const base, headers = 0x8048000, 52 + 32
	exit0 := []byte{0xb8, 1, 0, 0, 0, 0x31, 0xdb, 0xcd, 0x80}
	var program bytes.Buffer
	must(t, binary.Write(&program, binary.LittleEndian, struct {
		elf.Header32
		elf.Prog32
	}{
		elf.Header32{Ident: [16]byte{0x7f, 'E', 'L', 'F', 1, 1, 1}, Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_386),
			Version: 1, Entry: base + headers, Phoff: 52, Ehsize: 52, Phentsize: 32, Phnum: 1},
		elf.Prog32{Type: uint32(elf.PT_LOAD), Vaddr: base, Filesz: headers + 9, Memsz: headers + 9, Flags: uint32(elf.PF_R | elf.PF_X), Align: 0x1000},
	}))
	q := query(t)
	write(t, q.Workspace+"/old", program.String()+string(exit0))
	if err := exec.Command(q.Workspace + "/old").Run(); err != nil {
		t.Skip("this kernel runs no i386 programs: ", err)
	}
	eachMode(t, modes[:3], func(t *testing.T, mode string) {
		sh(t, startShell(t, mode, q), "./old; test $(kill -l $?) = SYS")
	})
}
