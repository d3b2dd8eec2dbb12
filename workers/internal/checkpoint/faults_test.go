//go:build unix

package checkpoint

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"bulkhead/workers/catalog/relayed"
	"bulkhead/workers/sdk/wire"
)

// withNoRoom runs a service while no file may grow past 4 KiB, and returns its error.
func withNoRoom[R any](b *bench, run func(context.Context, *store, wire.Save) (R, error)) error {
	var limit syscall.Rlimit
	b.must(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit))
	return call(b, func(ctx context.Context, s *store, args wire.Save) (failure, err error) {
		b.must(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 4096, Max: limit.Max}))
		_, failure = run(ctx, s, args)
		return failure, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit)
	}, wire.Save{})
}

func TestWithNoRoomNothingIsLost(t *testing.T) {
	// The limit holds for a whole process, and would also fail the log that go test keeps for its cache.
	if os.Getenv("CHECKPOINT_TEST_ALONE") == "" {
		t.Setenv("CHECKPOINT_TEST_ALONE", "1")
		if out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	b := newBench(t, t.TempDir(), "seq 5000 >a")
	if withNoRoom(b, b.worker.save) == nil {
		t.Fatal("the checkpoint did not fail")
	}
	if c := b.end(); c == nil || !strings.Contains(c.Notes[0], "checkpoint failed") {
		t.Fatal(c)
	}
	first := b.state()
	b.turn("echo 1 >a")
	second := b.state()
	b.must(withNoRoom(b, undo))
	b.is(second)
	b.undo(relayed.Undo{})
	b.is(first)
}

// cutShort ends once a path is gone.
type cutShort struct {
	context.Context
	path string
}

func (c cutShort) Err() error {
	_, err := os.Lstat(c.path)
	return err
}

func TestAnUndoThatIsCutShortGoesOn(t *testing.T) {
	b := newBench(t, t.TempDir(), "mkdir d; echo 0 | tee a d/f")
	first := b.state()
	b.turn("rm -r d; echo 1 | tee a d")
	second := b.state()
	call(b, func(ctx context.Context, s *store, args wire.Save) (int, error) {
		if _, err := undo(cutShort{ctx, b.Workspace + "/d"}, s, args); err == nil {
			t.Error("it was not cut short")
		}
		return 0, nil
	}, wire.Save{})
	b.undo(relayed.Undo{})
	b.is(first)
	b.undo(relayed.Undo{Redo: true})
	b.is(second)
}

func TestWhatAKillLeftHalfWrittenIsRemoved(t *testing.T) {
	const leave = "echo half >d/.bulkhead-KILLED.tmp"
	for name, killed := range map[string]func(*bench){
		"edit":               func(b *bench) { b.edit("d/f", "1"); b.sh(leave) },
		"edit, then command": func(b *bench) { b.edit("d/f", "1"); b.sh(leave); b.command("true") },
		"unannounced edit":   func(b *bench) { b.command("echo 1 >d/f; " + leave) },
		"turn": func(b *bench) {
			b.edit("d/f", "1")
			b.sh(leave)
			b.worker.claim.release()
			b.turns++
			b.command("true")
		},
		"undo": func(b *bench) {
			b.turn("echo 1 >d/f; rm -r a; echo 1 >a")
			call(b, func(ctx context.Context, s *store, args wire.Save) (int, error) {
				_, _ = undo(cutShort{ctx, b.Workspace + "/a"}, s, args)
				return 0, nil
			}, wire.Save{})
			b.sh("echo half >d/" + tempName)
			b.command("true")
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t, t.TempDir(), "mkdir a d; echo 0 | tee d/f d/mine.tmp")
			killed(b)
			b.end()
			b.sh(`test "$(ls -A d | xargs)" = "f mine.tmp"`)
			b.undo(relayed.Undo{Force: true})
			b.sh(`test "$(ls -A d | xargs)" = "f mine.tmp"`)
		})
	}
}

func TestAnotherSessionsDraftIsLeft(t *testing.T) {
	b := newBench(t, t.TempDir(), "true")
	other := &bench{failer: t, Scope: b.Scope, worker: &worker{}, turns: 100}
	other.edit("theirs", "1")
	b.sh("touch .bulkhead-BUSY.tmp")
	b.edit("ours", "1")
	b.end()
	b.sh("test -e .bulkhead-BUSY.tmp")
	other.end()
	b.sh("test ! -e .bulkhead-BUSY.tmp")
}

func TestTwoSessionsAtOnce(t *testing.T) {
	b := newBench(t, t.TempDir(), "echo 0 | tee a b")
	other := &bench{failer: t, Scope: b.Scope, worker: &worker{}, turns: 100}
	first := b.state()
	b.command("echo 1 >a")
	other.edit("b", "1")
	if c := other.end(); c.Total != 1 {
		t.Error(c)
	}
	if c := b.end(); !strings.Contains(c.Notes[0], "Another session") {
		t.Error(c)
	}
	b.undo(relayed.Undo{})
	b.sh("grep 1 a; grep 0 b")
	b.undo(relayed.Undo{})
	b.is(first)
}
