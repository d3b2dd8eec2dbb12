//go:build linux

package symbols

import (
	"encoding/json"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bulkhead/workers/catalog"
	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/internal/scope"
	"bulkhead/workers/sdk"
	"bulkhead/workers/sdk/wire"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type sample struct {
	name, body string
	want       []string
}

// samples reads files in which each definition is named at the end of its line.
func samples(t testing.TB) (all []sample) {
	content, err := os.ReadFile("testdata/languages.txt")
	must(t, err)
	for _, part := range strings.Split("\n"+string(content), "\n-- ")[1:] {
		lines := strings.Split(part, "\n")
		s := sample{name: lines[0]}
		for i, line := range lines[1:] {
			code, named, has := strings.Cut(line, " ⇐ ")
			if s.body += code + "\n"; has {
				for one := range strings.SplitSeq(named, ", ") {
					s.want = append(s.want, fmt.Sprint(i+1, " ", one))
				}
			}
		}
		all = append(all, s)
	}
	return all
}

func TestEachLanguageAsPeopleSaveIt(t *testing.T) {
	for _, s := range samples(t) {
		for _, body := range []string{s.body, "\ufeff" + strings.ReplaceAll(s.body, "\n", "\r\n")} {
			var got []string
			for _, one := range readerFor(strings.ToUpper(s.name))(bodyOf([]byte(body))) {
				got = append(got, fmt.Sprint(one.line, " ", one.kind, " ", one.qualified()))
			}
			if !slices.Equal(got, s.want) {
				t.Errorf("%s:\n got %q\nwant %q", s.name, got, s.want)
				break
			}
		}
	}
}

func FuzzSymbols(f *testing.F) {
	for _, s := range samples(f) {
		f.Add(s.name, s.body, "a.b")
	}
	f.Fuzz(func(t *testing.T, name, body, typed string) {
		read := readerFor(name)
		if read == nil {
			return
		}
		found := read(body)
		for _, s := range found {
			if s.name == "" || s.kind == "" || s.line < 1 || s.line > 1+strings.Count(body, "\n") {
				t.Fatalf("got %+v", s)
			}
		}
		parseQuery(typed).best([]*source{{path: name, symbols: found}}, scattered, 3)
	})
}

func workspace(t *testing.T, files map[string]string) wire.Scope {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	return wire.Scope{Workspace: dir, Read: []string{dir}}
}

func run[A any](t testing.TB, tool sdk.Tool, granted wire.Scope, args A) wire.Result {
	encoded, err := json.Marshal(args)
	must(t, err)
	return tool.Run(t.Context(), sdk.Call{Call: wire.Call{Args: encoded, Scope: granted}})
}

func TestQualifiedNames(t *testing.T) {
	granted := workspace(t, map[string]string{
		"net/server.go":      "package net\nfunc Close() {}\nfunc (s *Server) Close() {}\nfunc (c Conn) Close() {}\n",
		"net/server_test.go": "package net\nfunc (fake) Close() {}\n",
		"app/db.py":          "def connect(): pass\n",
	})
	tool := FindDefinition()
	for name, want := range map[string]string{
		"Server.Close": "net/server.go:3: method Server.Close: func (s *Server) Close() {}\n", "(*Server).Close()": "net/server.go:3:",
		"net::Conn::Close": "net/server.go:4:", "Conn#Close": "net/server.go:4:", "net.Close": "net/server.go:2:", "app.db.connect": "app/db.py:1:",
		"Conect": "No definition of Conect", "x.Connect": "No definition of x.Connect was found. It may be local, generated or a dependency's: try grep.\nThe nearest are:\napp/db.py:1:",
		" ": "the name must have",
	} {
		if got := run(t, tool, granted, catalog.FindDefinitionArgs{Name: name}).Text; !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s", name, got)
		}
	}
	var picks []relayed.Symbol
	must(t, json.Unmarshal(run(t, Picker(), granted, consulted{Args: relayed.SymbolQuery{Text: "co", Limit: 2}}).Data, &picks))
	if want := []relayed.Symbol{{Name: "connect", Kind: function, Path: "app/db.py", Line: 1}, {Name: "Close", Kind: function, Path: "net/server.go", Line: 2}}; !slices.Equal(picks, want) {
		t.Errorf("got %v", picks)
	}
}

// settle makes every file count as old enough to be trusted by its stamp.
func (x *index) settle() {
	for _, one := range x.known {
		one.settled = true
	}
}

func TestTheCacheFollowsChangesAndShowsNothingThatIsKeptOutSince(t *testing.T) {
	const body = "def wanted(): pass\n"
	granted := scope.Scope(workspace(t, map[string]string{"open.py": body, "hidden.py": body, "barred/a.py": body, "linked.py": body, "out/a.py": body, ".gitignore": "out\n"}))
	var x index
	scanned := func() (paths string, sources []*source) {
		sources, _, err := x.scan(t.Context(), granted, "")
		must(t, err)
		x.settle()
		for _, one := range sources {
			paths += one.path + ":" + one.symbols[0].name + " "
		}
		return paths, sources
	}
	paths, first := scanned()
	if _, again := scanned(); paths != "barred/a.py:wanted hidden.py:wanted linked.py:wanted open.py:wanted " || !slices.Equal(first, again) {
		t.Fatalf("got %s, or read a file twice", paths)
	}
	granted.Hidden, granted.Barred = []string{filepath.Join(granted.Workspace, "hidden.py")}, []string{"barred/**"}
	must(t, os.WriteFile(filepath.Join(granted.Workspace, "open.py"), []byte("def renamed(): pass\n"), 0o644))
	if paths, _ = scanned(); paths != "linked.py:wanted open.py:renamed " {
		t.Errorf("got %s", paths)
	}
	var stat syscall.Stat_t
	must(t, syscall.Stat(filepath.Join(granted.Workspace, "linked.py"), &stat))
	granted.HiddenIDs = []wire.FileID{{stat.Dev, stat.Ino}}
	if paths, _ = scanned(); paths != "open.py:renamed " {
		t.Errorf("got %s", paths)
	}
}

func BenchmarkGoSource(b *testing.B) {
	dir, err := filepath.EvalSymlinks(filepath.Join(build.Default.GOROOT, "src"))
	must(b, err)
	granted := scope.Scope{Workspace: dir, Read: []string{dir}}
	var warm index
	sources, _, err := warm.scan(b.Context(), granted, "")
	must(b, err)
	for name, step := range map[string]func(){
		"first":  func() { _, _, _ = new(index).scan(b.Context(), granted, "") },
		"rescan": func() { _, _, _ = warm.scan(b.Context(), granted, "") },
		"key":    func() { parseQuery("re").best(sources, scattered, usualPicks) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				step()
			}
		})
	}
}
