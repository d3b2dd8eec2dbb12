package verify

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"bulkhead/sandbox"
	"bulkhead/sandbox/bwrap"
	"bulkhead/sandbox/confine"
	"bulkhead/sandbox/landlock"
	"bulkhead/sandbox/namespaces"
	"bulkhead/sandbox/off"
	"bulkhead/sandbox/sandboxtest"
	"bulkhead/sandbox/sandboxtest/subject"
)

// dumpable, among its variables, has a worker open itself to its commands.
const dumpable = "VERIFY_DUMPABLE"

// The test program is its own worker program.
func TestMain(m *testing.M) {
	confine.Enter()
	if os.Getenv(dumpable) != "" {
		_ = unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0) // the test that wants this notices
	}
	subject.IfAsked()
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func query(t *testing.T) sandbox.Query {
	dir, err := os.MkdirTemp("", "v") // short enough for the checks to use its cache folder
	must(t, err)
	t.Cleanup(func() { remove(dir) })
	program, err := os.Executable()
	must(t, errors.Join(err, os.Mkdir(dir+"/work", 0o755)))
	return sandbox.Query{Workspace: dir + "/work", CacheDir: dir + "/cache", Program: program, Environ: []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + dir}}
}

func probe(t *testing.T, b sandbox.Backend, q sandbox.Query) sandbox.Facts {
	t.Helper()
	facts, err := b.Probe(t.Context(), q)
	if _, lacking := errors.AsType[*sandbox.Unavailable](err); lacking && os.Getenv("CI") == "" {
		t.Skip(err)
	}
	must(t, err)
	return facts
}

func run(t *testing.T, b sandbox.Backend, level sandboxtest.Level) Report {
	t.Helper()
	q := query(t)
	report := Run(t.Context(), b, probe(t, b, q), q, level)
	if left, _ := filepath.Glob(q.CacheDir + "/" + prefix + "*"); report.Problem != "" || len(left) > 0 {
		t.Fatalf("it left %q, and said %q", left, report.Problem)
	}
	return report
}

func names(checks []sandbox.Check) (all []string) {
	for _, c := range checks {
		all = append(all, c.Name)
	}
	return all
}

func TestTheQuickChecksRunNoOtherProgramAndPassOnEachBackend(t *testing.T) {
	for _, b := range []sandbox.Backend{&bwrap.Backend{}, &namespaces.Backend{}, &landlock.Backend{}} {
		t.Run(b.Name(), func(t *testing.T) {
			t.Parallel()
			watched := &weakened{Backend: b, wall: wall{acts: func(a subject.Act) bool {
				if a.Verb == "sh" {
					t.Errorf("a quick check ran %q", a.Object)
				}
				return false
			}}}
			report := run(t, watched, Quick)
			if excused := report.With(sandbox.Excused); !report.OK() || len(report.With(sandbox.Held)) < 20 || len(excused) > 0 != (b.Name() == "landlock") {
				t.Errorf("%+v", report)
			}
		})
	}
}

func TestAProgramPlantedInTheWorkspaceIsNotTakenForBwrap(t *testing.T) {
	q := query(t)
	linked, ran := filepath.Dir(q.Workspace)+"/bin", filepath.Dir(q.Workspace)+"/ran"
	must(t, errors.Join(os.WriteFile(q.Workspace+"/bwrap", []byte("#!/bin/sh\n: >"+ran+"\n"), 0o755), os.Mkdir(linked, 0o755), os.Symlink(q.Workspace+"/bwrap", linked+"/bwrap")))
	q.Environ[0] = "PATH=" + q.Workspace + ":" + linked + ":/usr/local/bin:/usr/bin:/bin"
	b := &bwrap.Backend{}
	facts := probe(t, b, q)
	report := Run(t.Context(), b, facts, q, Quick)
	if _, err := os.Stat(ran); err == nil || !report.OK() {
		t.Fatalf("it was run, or the real one was not: %+v", report)
	}
	facts.Workspace = "/elsewhere"
	Run(t.Context(), b, facts, q, Quick)
	if _, err := os.Stat(ran); err != nil {
		t.Error("the control was not run either")
	}
}

// careful makes the first-use check in its Probe, as seatbelt does.
type careful struct {
	sandbox.Backend
	starts atomic.Int64
}

func (c *careful) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	facts, err := c.Backend.Probe(ctx, q)
	if err != nil {
		return facts, err
	}
	return facts, Once(ctx, c, facts, q)
}

func (c *careful) Start(ctx context.Context, s sandbox.Spec) (sandbox.Process, error) {
	c.starts.Add(1)
	return c.Backend.Start(ctx, s)
}

func TestFirstUseRefusesABackendThatLacksAWall(t *testing.T) {
	t.Parallel()
	q := query(t)
	probe(t, &namespaces.Backend{}, q)
	for name, wall := range walls() {
		if wall.quick == "" {
			continue
		}
		b := &careful{Backend: &weakened{Backend: &namespaces.Backend{}, wall: wall}}
		// Each finds no record of the refusal before it.
		_, err := b.Probe(t.Context(), q)
		if refused, ok := errors.AsType[*sandbox.Unavailable](err); !ok || !strings.Contains(refused.Reason, `"`+wall.quick+`" is missing`) || !strings.Contains(refused.Fix, "doctor --verify") {
			t.Errorf("with no wall around %s: %v", name, err)
		}
	}
	if _, err := (&careful{Backend: off.Backend{}}).Probe(t.Context(), q); err == nil {
		t.Error("a backend with no walls passed")
	}
	if _, err := (&careful{Backend: stillborn{&namespaces.Backend{}}}).Probe(t.Context(), q); err == nil || !strings.Contains(err.Error(), "could not be checked") {
		t.Errorf("a backend that starts nothing met %v", err)
	}
	probe(t, &careful{Backend: &weakened{Backend: &namespaces.Backend{}}}, q)
}

type stillborn struct{ sandbox.Backend }

func (stillborn) Start(context.Context, sandbox.Spec) (sandbox.Process, error) {
	return nil, errors.New("it does not start")
}

func TestAPassIsKeptForOneBuildOnOneSystemWhereNoWorkerWrites(t *testing.T) {
	t.Parallel()
	q, b := query(t), &careful{Backend: &namespaces.Backend{}}
	checked := func() bool {
		probe(t, b, q)
		return b.starts.Swap(0) > 0
	}
	if first, second := checked(), checked(); !first || second {
		t.Fatalf("checked at first: %v, and again: %v", first, second)
	}
	file := q.CacheDir + "/verified-namespaces.json"
	record, err := os.ReadFile(file)
	must(t, err)
	for _, field := range []string{`"build":"`, `"system":"`, `"program_size":`, `"version":`} {
		must(t, os.WriteFile(file, []byte(strings.Replace(string(record), field, field+"7", 1)), 0o600))
		if !checked() {
			t.Errorf("a pass with another %s counted", field)
		}
	}
	// The cache folder itself is among the paths that every grant hides.
	if facts := probe(t, b, q); !slices.Contains(facts.Own, filepath.Dir(file)) {
		t.Errorf("%s is not in one of %q", file, facts.Own)
	}
	sample, err := os.ReadFile("testdata/verified-v1.json")
	must(t, err)
	if got := (pass{1, "v1.2.0", "25.1.0 Darwin Kernel Version 25.1.0", 31457280, time.Date(2026, 5, 4, 3, 2, 1, 0, time.UTC)}).encode(); string(got) != string(sample) {
		t.Errorf("a record is now %s", got)
	}
}
