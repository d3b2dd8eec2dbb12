//go:build unix

package pool

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"log/slog"
	"os"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
	"weak"

	"bulkhead/sandbox"
	"bulkhead/sandbox/local"
	"bulkhead/workers/sdk/wire"
)

// rig is a pool with no walls: these tests are about what a worker says.
type rig struct {
	*Pool
	program string
	calls   int
}

func newRig(t *testing.T) *rig {
	t.Helper()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	backend, _, err := local.Choose(t.Context(), "off", sandbox.Query{Workspace: t.TempDir(), Program: program, CacheDir: t.TempDir(), Session: "s"})
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{Pool: New(backend, t.TempDir(), slog.New(slog.DiscardHandler)), program: program}
	t.Cleanup(r.Close)
	return r
}

func (r *rig) call(ctx context.Context, plan Plan, what string, progress func(string)) (string, error) {
	plan.Program = r.program
	worker, err := r.Get(ctx, plan)
	if err != nil {
		return "", err
	}
	r.calls++
	result, err := worker.Run(ctx, wire.Call{ID: strconv.Itoa(r.calls), Tool: "act", Args: []byte(strconv.Quote(what))}, progress)
	return result.Text, err
}

func (r *rig) good(t *testing.T, plan Plan, what string) string {
	t.Helper()
	text, err := r.call(t.Context(), plan, what, func(string) {})
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func TestAHostileWorkerCostsOneClearError(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		plan       Plan
		what, want string
	}{
		{Plan{Name: "mute"}, "", "stopped answering"},
		{Plan{Name: "certificate"}, "", "no worker's greeting"},
		{Plan{Name: "endless-line"}, "", "no worker's greeting"},
		{Plan{Name: "other-release"}, "", "install all the programs together"},
		{Plan{Name: "other-protocol"}, "", "protocol version 99"},
		{Plan{Name: "garbage"}, "", "broke the protocol"},
		{Plan{Name: "pings"}, "", "broke the protocol"},
		{Plan{Name: "channels"}, "", "broke the protocol"},
		{Plan{Name: "channels", Channels: 4}, "", "broke the protocol"},
		{Plan{Name: "huge"}, "", "larger than max"},
		{Plan{Name: "not-json"}, "", "invalid character"},
		{Plan{Name: "chatter"}, "", "flooded its stream"},
		{Plan{Name: "tool"}, "crash", "panic: out of luck"},
		{Plan{Name: "tool"}, "freeze", "stopped answering"},
		{Plan{Name: "tool"}, "log-flood", "flooded its error output"},
	} {
		t.Run(c.plan.Name+"/"+c.what, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			if c.want == "stopped answering" {
				r.patience = 3 * time.Second
			}
			_, err := r.call(t.Context(), c.plan, c.what, func(string) {})
			if err == nil || !strings.Contains(err.Error(), c.want) || !strings.Contains(err.Error(), "the "+c.plan.Name+" worker") {
				t.Errorf("got %v, want %q", err, c.want)
			}
			r.good(t, Plan{Name: "tool"}, "pid")
		})
	}
}

func TestAWorkerStaysWarmUntilItsGrantChanges(t *testing.T) {
	t.Parallel()
	r, plan := newRig(t), Plan{Name: "tool"}
	first := r.good(t, plan, "pid")
	if again := r.good(t, plan, "log-poison"); again != first {
		t.Errorf("the second call went to %s, not %s", again, first)
	}
	if got := r.good(t, plan, "environment"); got != "" {
		t.Errorf("the worker inherited %q", got)
	}
	plan.Grant.Env = []string{"GRANTED=yes"}
	if got := r.good(t, plan, "environment"); got != "GRANTED=yes" {
		t.Errorf("under a new grant it has %q", got)
	}
	if left, _ := os.ReadDir(r.tempDir); len(left) > 0 {
		t.Errorf("go-plugin left %v", left)
	}
}

func TestAStoppedWorkerIsFreed(t *testing.T) {
	t.Parallel()
	r, plan := newRig(t), Plan{Name: "once"}
	r.good(t, plan, "pid")
	worker := weak.Make(r.Live(plan.Name))
	if !r.Stop(plan.Name) || r.Stop(plan.Name) {
		t.Error("only the first stop should have found it running")
	}
	for deadline := time.Now().Add(time.Minute); worker.Value() != nil; time.Sleep(10 * time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatal("something still holds the worker")
		}
	}
}

func TestACancelledCallEndsOrItsWorkerDoes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for what, survives := range map[string]bool{"polite": true, "deaf": false} {
		before := r.good(t, Plan{Name: "tool"}, "pid")
		ctx, cancel := context.WithCancel(t.Context())
		_, err := r.call(ctx, Plan{Name: "tool"}, what, func(string) { cancel() })
		cancel()
		if after := r.good(t, Plan{Name: "tool"}, "pid"); (err == nil) != survives || (after == before) != survives {
			t.Errorf("%s: %v; worker %s, then %s", what, err, before, after)
		}
	}
}

func TestGoPluginsOwnServicesAreNeverCalled(t *testing.T) {
	t.Parallel()
	if got := newRig(t).good(t, Plan{Name: "spy"}, ""); !strings.HasSuffix(got, " /bulkhead.v1.Worker/Call") || got[0] > '1' {
		t.Errorf("the worker saw %q", got)
	}
}

func FuzzGreetingAndFrames(f *testing.F) {
	f.Add([]byte(hello + "\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x02hi"))
	f.Add([]byte(hello + "\x00\x02\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00"))
	f.Fuzz(func(t *testing.T, data []byte) {
		from := bufio.NewReader(bytes.NewReader(data))
		if version, err := readHello(from); err != nil {
			return
		} else if version < 1 || version > 9999 {
			t.Fatalf("version %d", version)
		}
		_, frames, _ := bytes.Cut(data, []byte("\n"))
		passed, _ := io.ReadAll(&frameGuard{from: from, mayOpen: func() bool { return false }, refuse: func(error) {}})
		if !bytes.HasPrefix(frames, passed) || len(passed) > 0 && passed[3]&flagSYN != 0 {
			t.Fatalf("%q passed", passed)
		}
	})
}
