package enginetest

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/confine"
	"bulkhead/sandbox/grants"
	"bulkhead/sandbox/off"
	"bulkhead/sandbox/sandboxtest"
	"bulkhead/sandbox/sandboxtest/subject"
)

// Main is a TestMain under which the test program is its own worker.
func Main(m *testing.M) {
	confine.Enter()
	if len(os.Args) > 1 && strings.HasPrefix(os.Args[1], "-test.") {
		m.Run()
	} else if err := subject.Serve(); err != nil {
		log.Fatal(err)
	}
}

// Engine is a backend under test, and what leads it to its private engine.
type Engine struct {
	New     func() sandbox.Backend
	Options map[string]string
	Environ []string
}

// configured adds settings to each query.
type configured struct {
	sandbox.Backend
	options map[string]string
}

func (c configured) Probe(ctx context.Context, q sandbox.Query) (sandbox.Facts, error) {
	q.Options = c.options
	return c.Backend.Probe(ctx, q)
}

func (e Engine) query(t *testing.T) sandbox.Query {
	dir := Dir(t)
	program, err := os.Executable()
	must(t, err)
	must(t, os.Mkdir(dir+"/work", 0o755))
	return sandbox.Query{Workspace: dir + "/work", CacheDir: dir + "/cache", Program: program, Options: e.Options,
		Environ: slices.Concat([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir + "/home"}, e.Environ)}
}

// Suite runs sandboxtest, in which every check must hold.
func (e Engine) Suite(t *testing.T, level sandboxtest.Level) {
	q := e.query(t)
	results, err := sandboxtest.Verify(t.Context(), sandboxtest.Target{Backend: configured{e.New(), e.Options}, Outside: off.Backend{},
		Program: q.Program, Args: []string{"subject"}, Dir: Dir(t), Environ: q.Environ, Level: level})
	must(t, err)
	for _, r := range results {
		if r.Verdict != sandboxtest.Held {
			t.Errorf("%s: %s: %s", r.Name, r.Verdict, r.Detail)
		}
	}
	if len(results) < 20 {
		t.Errorf("only %d checks ran", len(results))
	}
}

// shell starts the shell's worker, and returns a way to run scripts in it.
func (e Engine) shell(t *testing.T, q sandbox.Query) (sandbox.Facts, func(script string) subject.Outcome) {
	b := e.New()
	facts, err := b.Probe(t.Context(), q)
	must(t, err)
	proc, err := b.Start(t.Context(), sandbox.Spec{Program: q.Program, Args: []string{"subject"}, Grant: grants.Derive(facts, policy.Shell())})
	must(t, err)
	t.Cleanup(func() {
		proc.Stream().Close()
		if err := proc.Wait(); err != nil {
			t.Errorf("the shell ended with %v", err)
		}
		if left, _ := os.ReadDir(facts.CacheDir + "/containers"); len(left) > 0 {
			t.Errorf("%v is left", left)
		}
	})
	replies := json.NewDecoder(proc.Stream())
	return facts, func(script string) (outcome subject.Outcome) {
		must(t, json.NewEncoder(proc.Stream()).Encode(subject.Act{Verb: "sh", Object: script}))
		must(t, replies.Decode(&outcome))
		return outcome
	}
}

// Limits sees each limit stop what a shell with the default limits can do.
func (e Engine) Limits(t *testing.T) {
	_, control := e.shell(t, e.query(t))
	q := e.query(t)
	q.Limits = sandbox.Limits{Processes: 64, MemoryMiB: 256, TempMiB: 2}
	q.Options = e.with("container_cpus", "1")
	facts, shell := e.shell(t, q)
	if !strings.HasSuffix(facts.Isolation.Limits, "cgroups: 64 processes, 256 MiB of memory, 2 MiB of temp space, 1 of the cores") {
		t.Errorf("the limits are described as %q", facts.Isolation.Limits)
	}
	const acts = `nest() { [ $1 = 0 ] || (nest $(($1 - 1)); exit $?); }
		hold() { dd if=/dev/zero of=/dev/null bs=$1 count=1; }
		fill() { head -c $1 /dev/zero >$2/file; }; `
	for within, past := range map[string]string{"nest 10": "nest 150", "hold 20M": "hold 300M", "fill 1M /tmp": "fill 3M /tmp", "fill 1M /dev/shm": "fill 3M /dev/shm"} {
		if got := shell(acts + within + " && ! (" + past + ")"); got.Err != "" {
			t.Errorf("%s must work, and %s must not: %+v", within, past, got)
		}
		if got := control(acts + past); got.Err != "" {
			t.Errorf("%s fails with the default limits too: %+v", past, got)
		}
	}
}

// AwkwardPaths works in a folder whose name could pass for options of a mount.
func (e Engine) AwkwardPaths(t *testing.T) {
	q := e.query(t)
	shown := q.Workspace + `,readonly=false "é":rw`
	q.Workspace, q.AllowRead = q.Workspace+"/a,target=/b \"c\"='d':ro\n$e\\", []string{shown}
	must(t, os.MkdirAll(q.Workspace, 0o755))
	must(t, os.Mkdir(shown, 0o755))
	_, shell := e.shell(t, q)
	if got := shell(`echo text >file && ls '` + shown + `' && ! touch '` + shown + `/file'`); got.Err != "" {
		t.Errorf("%+v", got)
	}
	if text, err := os.ReadFile(q.Workspace + "/file"); string(text) != "text\n" {
		t.Errorf("the workspace has %q: %v", text, err)
	}
}

// startWith starts and ends a worker that can read one path, at another.
func startWith(t *testing.T, b sandbox.Backend, program, path string) error {
	proc, err := b.Start(t.Context(), sandbox.Spec{Program: program, Args: []string{"subject"},
		Grant: sandbox.Grant{Mounts: []sandbox.Mount{{Path: "/shown", Source: path, Access: sandbox.ReadOnly}}}})
	if err != nil {
		return err
	}
	proc.Stream().Close()
	return proc.Wait()
}

// ReadOnlyGoesDeep checks a mount of the host's that lies inside a read-only folder.
func (e Engine) ReadOnlyGoesDeep(t *testing.T) {
	q := e.query(t)
	q.AllowRead = []string{Dir(t)}
	for _, outer := range []string{q.AllowRead[0], q.Workspace} {
		must(t, os.Mkdir(outer+"/inner", 0o755))
		must(t, syscall.Mount("tmpfs", outer+"/inner", "tmpfs", 0, ""))
		t.Cleanup(func() { must(t, syscall.Unmount(outer+"/inner", syscall.MNT_DETACH)) })
	}
	_, shell := e.shell(t, q)
	// Landlock would refuse a write by itself, and has no say in this.
	if got := shell("chmod 700 inner && ! chmod 700 " + q.AllowRead[0] + "/inner"); got.Err != "" {
		t.Errorf("%+v", got)
	}
}
