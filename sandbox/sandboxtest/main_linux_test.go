package sandboxtest_test

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
	"bulkhead/sandbox/local"
	"bulkhead/sandbox/sandboxtest/subject"
)

// subjectVar names the built worker program, for copies of this test program.
const subjectVar = "SANDBOXTEST_SUBJECT"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == "supervise" {
		log.Fatal(supervise(os.Args[2], os.Args[3], os.Args[4]))
	}
	if len(os.Args) > 1 && os.Args[1] == "imitate" {
		log.Fatal(imitate(os.Args[2], os.Args[3:]))
	}
	if os.Getenv(subjectVar) == "" {
		dir, err := os.MkdirTemp("", "subject")
		if err != nil {
			log.Fatal(err)
		}
		defer os.RemoveAll(dir)
		build := exec.Command("go", "build", "-o", dir+"/bulkhead-subject", "./internal/subjectmain")
		build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		if err := errors.Join(build.Run(), os.Chmod(dir, 0o755), os.Chmod(dir+"/bulkhead-subject", 0o755), os.Setenv(subjectVar, dir+"/bulkhead-subject")); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

// lacking skips a test that this machine cannot run, except in CI.
func lacking(t testing.TB, why error) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(why)
	}
	t.Skip(why)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tempDir is short enough for a socket's path.
func tempDir(t testing.TB) string {
	dir, err := os.MkdirTemp("", "sb")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	dir, err = filepath.EvalSymlinks(dir)
	must(t, err)
	return dir
}

func write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o755))
}

func copyProgram(t testing.TB, from, to string) {
	t.Helper()
	// By another process: a fork here could hold the file open for writing.
	must(t, os.MkdirAll(filepath.Dir(to), 0o755))
	must(t, exec.Command("install", "-m", "755", from, to).Run())
}

func queryIn(dir string) sandbox.Query {
	return sandbox.Query{Workspace: dir + "/work", CacheDir: dir + "/cache", Program: os.Getenv(subjectVar),
		Environ: []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir + "/home"}}
}

func query(t testing.TB) sandbox.Query {
	q := queryIn(tempDir(t))
	must(t, os.Mkdir(q.Workspace, 0o755))
	return q
}

func choose(t testing.TB, mode string, q sandbox.Query) (sandbox.Backend, sandbox.Facts) {
	t.Helper()
	b, facts, err := local.Choose(t.Context(), mode, q)
	if _, ok := errors.AsType[*sandbox.Unavailable](err); ok {
		lacking(t, err)
	}
	must(t, err)
	return b, facts
}

func shellSpec(q sandbox.Query, facts sandbox.Facts, args ...string) sandbox.Spec {
	row, _ := policy.Tool("bash")
	return sandbox.Spec{Program: q.Program, Args: args, Grant: grants.Derive(facts, row), Stderr: io.Discard}
}

func start(t testing.TB, b sandbox.Backend, s sandbox.Spec) sandbox.Process {
	t.Helper()
	proc, err := b.Start(t.Context(), s)
	must(t, err)
	t.Cleanup(func() {
		proc.Kill()
		proc.Stream().Close()
		_ = proc.Wait()
	})
	return proc
}

func startShell(t testing.TB, mode string, q sandbox.Query) sandbox.Process {
	t.Helper()
	b, facts := choose(t, mode, q)
	return start(t, b, shellSpec(q, facts))
}

func ask(proc sandbox.Process, verb, object string) (subject.Outcome, error) {
	return act(proc, subject.Act{Verb: verb, Object: object})
}

func act(proc sandbox.Process, a subject.Act) (outcome subject.Outcome, err error) {
	if err := json.NewEncoder(proc.Stream()).Encode(a); err != nil {
		return outcome, err
	}
	err = json.NewDecoder(proc.Stream()).Decode(&outcome)
	return outcome, err
}

// sh runs a script that must succeed.
func sh(t testing.TB, proc sandbox.Process, script string) string {
	t.Helper()
	outcome, err := ask(proc, "sh", script)
	if err != nil || outcome.Err != "" {
		t.Fatalf("%s: %v %s\n%s", script, err, outcome.Err, outcome.Out)
	}
	return outcome.Out
}

// host runs a script outside any sandbox, with none of the user's settings.
func host(t testing.TB, dir, script string, env ...string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(env, "PATH="+os.Getenv("PATH"), "HOME="+tempDir(t), "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=t", "GIT_AUTHOR_EMAIL=t@example.com", "GIT_COMMITTER_NAME=t", "GIT_COMMITTER_EMAIL=t@example.com")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}
