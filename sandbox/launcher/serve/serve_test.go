package serve

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/sandbox/confine"
	"bulkhead/sandbox/launcher"
	"bulkhead/sandbox/local"
)

// The test program is its own launcher, and its own worker, which echoes.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || strings.HasPrefix(os.Args[1], "-test.") {
		os.Exit(m.Run())
	}
	IfAsked()
	confine.Enter()
	fmt.Fprint(os.Stderr, "echoing")
	_, _ = io.CopyN(os.Stdout, os.Stdin, echoed)
	os.Exit(7)
}

const echoed = 10 << 20

func chosen(t *testing.T) (*launcher.Launcher, sandbox.Query) {
	t.Helper()
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	l, q := launcher.New(program), sandbox.Query{Workspace: t.TempDir(), Program: program, CacheDir: t.TempDir()}
	t.Cleanup(l.Close)
	if facts, err := l.Choose(t.Context(), "off", q); err != nil || facts.Isolation.Strength != sandbox.None {
		t.Fatalf("%+v, %v", facts, err)
	}
	return l, q
}

func TestAWorkersStreamsAndEndAreRelayedWhole(t *testing.T) {
	l, q := chosen(t)
	var stderr bytes.Buffer
	process, err := l.Start(t.Context(), sandbox.Spec{Program: q.Program, Args: []string{"echo"}, Stderr: &stderr})
	if err != nil {
		t.Fatal(err)
	}
	sent := bytes.Repeat([]byte("0123456789"), echoed/10)
	go func() { _, _ = process.Stream().Write(sent) }()
	if got, err := io.ReadAll(process.Stream()); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("%d bytes came back: %v", len(got), err)
	}
	if err := process.Wait(); err == nil || !strings.Contains(err.Error(), "7") || stderr.String() != "echoing" {
		t.Errorf("it ended with %v, having said %q", err, &stderr)
	}
}

func TestAClosedLauncherIsStartedAgainOnTheSameBackend(t *testing.T) {
	l, q := chosen(t)
	for range 2 {
		process, err := l.Start(t.Context(), sandbox.Spec{Program: q.Program, Args: []string{"echo"}})
		if err != nil {
			t.Fatal(err)
		}
		l.Close()
		if err := process.Wait(); err == nil {
			t.Error("the worker outlived its launcher")
		}
	}
}

func TestNothingStartsAfterARefusedChoice(t *testing.T) {
	l, q := chosen(t)
	q.Workspace += "/missing"
	_, err := l.Choose(t.Context(), "off", q)
	if refusal, ok := errors.AsType[*launcher.Refusal](err); !ok || refusal.Unavailable || !strings.Contains(err.Error(), "missing") {
		t.Errorf("got %v", err)
	}
	if _, err := l.Start(t.Context(), sandbox.Spec{Program: q.Program, Args: []string{"echo"}}); err == nil {
		t.Error("a worker started with no backend chosen")
	}
}

func TestEveryBackendIsAMode(t *testing.T) {
	for _, mode := range local.Modes() {
		if !slices.Contains(sandbox.Modes(), mode) {
			t.Errorf("%s is missing", mode)
		}
	}
}
