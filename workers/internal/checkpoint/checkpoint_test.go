//go:build unix

package checkpoint

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// bench is a workspace, and one session's worker on it.
type bench struct {
	failer
	wire.Scope
	worker *worker
	turns  int
}

func newBench(t failer, top, script string) *bench {
	b := &bench{failer: t, worker: &worker{}}
	for _, path := range []*string{&b.Workspace, &b.Data} {
		var err error
		*path, err = os.MkdirTemp(top, "")
		b.must(err)
	}
	b.sh(script)
	return b
}

func (b *bench) must(err error) {
	if b.Helper(); err != nil {
		b.Fatalf("%v", err)
	}
}

func (b *bench) sh(script string) {
	b.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = b.Workspace, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.Data, "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a", "EMAIL=a@example.com"}
	if out, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func call[R any](b *bench, run func(context.Context, *store, wire.Save) (R, error), args wire.Save) R {
	b.Helper()
	s, err := openStore(context.Background(), b.Scope, nil)
	b.must(err)
	defer s.close()
	args.Turn = fmt.Sprint(b.turns)
	answer, err := run(context.Background(), s, args)
	b.must(err)
	return answer
}

func (b *bench) command(script string) { call(b, b.worker.save, wire.Save{}); b.sh(script) }

func (b *bench) edit(name, content string) {
	path := filepath.Join(b.Workspace, name)
	call(b, b.worker.save, wire.Save{Edit: &wire.Change{Path: path, After: fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}})
	b.must(os.MkdirAll(filepath.Dir(path), 0o755))
	b.must(os.WriteFile(path, []byte(content), 0o644))
}

func (b *bench) end() *relayed.Changes {
	defer func() { b.turns++ }()
	return call(b, b.worker.end, wire.Save{})
}

func (b *bench) turn(script string) *relayed.Changes { b.command(script); return b.end() }

func (b *bench) undo(r relayed.Undo) relayed.UndoReport {
	b.Helper()
	return call(b, undo, wire.Save{Undo: relayed.Pack(r)})
}

func (b *bench) state() string {
	var out strings.Builder
	b.must(filepath.Walk(b.Workspace, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		content, _ := os.Readlink(path)
		if info.Mode().IsRegular() {
			raw, _ := os.ReadFile(path)
			content = fmt.Sprintf("%.20s %.4x", raw, sha256.Sum256(raw))
		}
		fmt.Fprintf(&out, "%q %v %q\n", path[len(b.Workspace):], info.Mode(), content)
		return nil
	}))
	return out.String()
}

func (b *bench) is(want string) {
	if b.Helper(); b.state() != want {
		b.Fatalf("got\n%swant\n%s", b.state(), want)
	}
}

func TestUndoAndRedoWalkThroughEveryState(t *testing.T) {
	top := t.TempDir()
	path := rapid.SampledFrom([]string{"a", "b", "a/a", "a/b", "a/a/a", "b/a", `"$(printf 'x\377\n y')"`})
	act := rapid.SampledFrom([]string{"echo 1 >", "echo 2 >", "seq 60000 >", "rm -rf", "mkdir -p", "chmod 750", "ln -s nowhere", "mv b", "mv a", ": >"})
	rapid.Check(t, func(t *rapid.T) {
		b := newBench(t, top, "mkdir a; echo 0 >a/a; echo 0 >b")
		states := []string{b.state()}
		for range 3 {
			script := ""
			for range 3 {
				script += "(" + act.Draw(t, "act") + " " + path.Draw(t, "path") + ") || true\n"
			}
			changes := b.turn(script)
			if changed := b.state() != states[len(states)-1]; changed != (changes != nil) {
				t.Fatalf("changed is %v, and the summary %v", changed, changes)
			} else if changed {
				states = append(states, b.state())
			}
		}
		call(b, func(_ context.Context, s *store, _ wire.Save) (int, error) { return 0, s.sweep() }, wire.Save{})
		for _, want := range slices.Backward(states[:len(states)-1]) {
			b.undo(relayed.Undo{})
			b.is(want)
		}
		for _, want := range states[1:] {
			b.undo(relayed.Undo{Redo: true})
			b.is(want)
		}
	})
}

func TestTheTurnsFirstRulesHold(t *testing.T) {
	for _, index := range []string{"--index-version 2", "--index-version 4", "--split-index"} {
		b := newBench(t, t.TempDir(), `git init -q; printf 'out/\r\n*.log\r\n' >.gitignore; mkdir out; echo 0 | tee a out/built out/kept my.log
			git add -f .gitignore a out/kept; git commit -qm one; git update-index `+index)
		want := b.state()
		b.turn("printf 'a\nnew\n' >.gitignore; echo 1 | tee a new out/kept")
		b.undo(relayed.Undo{})
		b.is(want)
		if changes := b.turn("echo 1 | tee my.log out/built out/more"); changes != nil {
			t.Errorf("ignored files are listed: %v", changes)
		}
	}
}

func TestLaterEditsAreKeptOrCanBeGotBack(t *testing.T) {
	b := newBench(t, t.TempDir(), "echo 0 | tee a b")
	first := b.state()
	b.turn("echo 1 | tee a b")
	b.sh("echo mine >a")
	mine := b.state()
	b.undo(relayed.Undo{DryRun: true, Force: true})
	b.is(mine)
	if r := b.undo(relayed.Undo{}); !r.Unfinished || r.Conflicts != 1 {
		t.Fatal(r)
	}
	b.sh("grep mine a; grep 0 b")
	b.undo(relayed.Undo{Force: true})
	b.is(first)
	b.undo(relayed.Undo{Redo: true})
	b.is(mine)
}

func TestEditsAndHunksAreUndoneOneByOne(t *testing.T) {
	b := newBench(t, t.TempDir(), "echo 0 >a; seq 40 >long; echo secret >.gitignore; echo 0 >secret")
	first := b.state()
	b.edit("a", "1")
	b.edit("new/deep/f", "1")
	b.command("seq 40 | sed 's/^2$/x/; s/^39$/y/' >long")
	b.edit("a", "2")
	b.edit("secret", "2")
	b.end()
	b.undo(relayed.Undo{Edit: "a"})
	b.sh("grep 1 a")
	if r := b.undo(relayed.Undo{Diff: true, Files: map[string][]int{"long": nil}}); len(r.Changes.Files[0].Hunks) != 2 {
		t.Fatal(r)
	}
	b.undo(relayed.Undo{Files: map[string][]int{"long": {1}}})
	b.sh("grep x long; grep 39 long")
	b.undo(relayed.Undo{})
	b.is(first)
}

func TestAKilledTurnIsToldFromLaterEdits(t *testing.T) {
	b := newBench(t, t.TempDir(), "echo 0 | tee a b c")
	b.command("echo 1 >a; rm b; touch -t 200001010000 a")
	b.worker.claim.release()
	b.sh("echo mine >c; touch -t 203701010000 c")
	if r := b.undo(relayed.Undo{}); r.Conflicts != 1 {
		t.Fatal(r)
	}
	b.sh("grep 0 a; grep 0 b; grep mine c")
}

func TestHiddenAndLargeFilesAreLeft(t *testing.T) {
	b := newBench(t, t.TempDir(), "echo hunter2 >.env; echo visible >a; dd if=/dev/null of=big bs=1048576 seek=101")
	b.Hidden = []string{filepath.Join(b.Workspace, ".env")}
	if c := b.turn("echo hunter3 >.env; rm a big"); c.Total != 2 || !strings.Contains(c.Files[0].Left, "100 MiB") {
		t.Fatal(c)
	}
	if r := b.undo(relayed.Undo{}); !r.Unfinished {
		t.Fatal(r)
	}
	b.sh(`grep hunter3 .env; grep visible a; grep -r visible "$HOME"; test -z "$(grep -r hunter "$HOME")"`)
}

func TestFilesThatRunByThemselvesAreFlagged(t *testing.T) {
	b := newBench(t, t.TempDir(), `printf '.envrc\n.vscode\n' >.gitignore; mkdir a; echo {} | tee package.json a/package.json`)
	var flagged []string
	for _, f := range b.turn(`mkdir -p .vscode .github/workflows sub/.git; touch .envrc .vscode/tasks.json .github/workflows/ci.yml plain
		echo '{"scripts":{"postinstall":"x"}}' >package.json; echo '{"scripts":{"test":"x"}}' >a/package.json`).Files {
		if f.Runs != "" {
			flagged = append(flagged, f.Path)
		}
	}
	if got := strings.Join(flagged, " "); got != ".envrc package.json .vscode/tasks.json sub/.git .github/workflows/ci.yml" {
		t.Error(got)
	}
}

func TestOldStepsAndTheirPacksGo(t *testing.T) {
	b := newBench(t, t.TempDir(), "(seq 60000; echo former) >a")
	b.turn("echo 1 >a")
	b.sh(`grep -rq former "$HOME"`)
	call(b, func(_ context.Context, s *store, _ wire.Save) (int, error) {
		s.prune(time.Now().Add(keepFor + time.Hour))
		return 0, nil
	}, wire.Save{})
	b.sh(`test -z "$(grep -rl former "$HOME")"`)
}

func TestFormat1StillOpens(t *testing.T) {
	const before, turn = "mkdir d; echo 0 >d/a; ln -s d/a l; chmod 755 d; chmod 644 d/a", "echo 1 >d/a; rm l"
	b := newBench(t, t.TempDir(), before)
	want := b.state()
	b.sh(turn)
	b.must(os.CopyFS(b.Data, os.DirFS("testdata/v1")))
	b.undo(relayed.Undo{})
	b.is(want)
}

func FuzzParsers(f *testing.F) {
	f.Add(listing{{name: "a", Kind: file}}.encode())
	f.Fuzz(func(t *testing.T, raw []byte) {
		if l, err := decodeListing(raw); err == nil && !bytes.Equal(l.encode(), raw) {
			t.Error("a listing does not encode as it was decoded")
		}
	})
}
