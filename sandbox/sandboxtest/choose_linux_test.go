package sandboxtest_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/sandbox"
	"bulkhead/sandbox/local"
)

func realBwrap(t *testing.T) string {
	choose(t, "bwrap", query(t))
	path, err := exec.LookPath("bwrap")
	must(t, err)
	return path
}

// fallsBack checks each mode on a machine where namespaces fail for the given reason.
func fallsBack(t *testing.T, q sandbox.Query, reason string) {
	b, facts := choose(t, "auto", q)
	got := facts.Isolation
	if got.Backend != "landlock" || got.Strength != sandbox.Reduced || len(got.Gaps) == 0 ||
		!strings.HasPrefix(got.Fix, "namespaces did not start: ") || !strings.Contains(got.Fix, reason) {
		t.Errorf("auto gave %+v", got)
	}
	sh(t, start(t, b, shellSpec(q, facts)), "touch file")
	for _, mode := range []string{"on", "bwrap"} {
		_, _, err := local.Choose(t.Context(), mode, q)
		if _, ok := errors.AsType[*sandbox.Unavailable](err); !ok || !strings.HasPrefix(err.Error(), "cannot start a sandbox: bwrap: ") {
			t.Errorf("%s gave %v", mode, err)
		}
	}
}

func TestAutoAndOnTakeFullStrength(t *testing.T) {
	realBwrap(t)
	for _, mode := range []string{"auto", "on"} {
		if _, facts := choose(t, mode, query(t)); facts.Isolation.Strength != sandbox.Full || len(facts.Isolation.Gaps) > 0 {
			t.Errorf("%s gave %+v", mode, facts.Isolation)
		}
	}
}

func TestFullStrengthNeedsNoBwrap(t *testing.T) {
	q := query(t)
	q.Environ = []string{"PATH=" + tempDir(t)}
	choose(t, "namespaces", q)
	for _, mode := range []string{"auto", "on"} {
		if _, facts := choose(t, mode, q); facts.Isolation.Backend != "namespaces" || facts.Isolation.Strength != sandbox.Full || facts.Isolation.Fix != "" {
			t.Errorf("%s gave %+v", mode, facts.Isolation)
		}
	}
	if _, _, err := local.Choose(t.Context(), "bwrap", q); err == nil || !strings.Contains(err.Error(), "Install the bubblewrap package") {
		t.Errorf("bwrap gave %v", err)
	}
}

func TestAutoFallsBackWithNoUserNamespaces(t *testing.T) {
	if os.Getenv("SANDBOXTEST_NESTED") != "" {
		fallsBack(t, query(t), "refuses a new user namespace")
		return
	}
	outer := []string{realBwrap(t), "--unshare-user", "--disable-userns", "--dev-bind", "/", "/"}
	if err := exec.Command(outer[0], append(outer[1:], "true")...).Run(); err != nil {
		lacking(t, errors.New("this bwrap has no --disable-userns"))
	}
	again(t, nil, outer, "^"+t.Name()+"$", "SANDBOXTEST_NESTED=1")
}

func TestAutoNeverFallsBackToNothing(t *testing.T) {
	q := query(t)
	q.Program = tempDir(t) + "/unconfined"
	copyProgram(t, "/bin/true", q.Program)
	_, _, err := local.Choose(t.Context(), "auto", q)
	if _, ok := errors.AsType[*sandbox.Unavailable](err); !ok || !strings.Contains(err.Error(), "landlock: ") {
		t.Errorf("a program that exits without confining itself gave %v", err)
	}
}

func TestBadModeOrQueryIsNotAnUnavailableBackend(t *testing.T) {
	q := query(t)
	q.Workspace += "/missing"
	for _, mode := range append(local.Modes(), "Auto", "") {
		_, _, err := local.Choose(t.Context(), mode, q)
		if _, ok := errors.AsType[*sandbox.Unavailable](err); ok || err == nil {
			t.Errorf("%q gave %v", mode, err)
		}
	}
}

func TestPlantedBwrapIsNeverRun(t *testing.T) {
	q, honest := query(t), tempDir(t)
	q.AllowWrite = []string{tempDir(t)}
	ran, links := honest+"/ran", tempDir(t)
	for _, dir := range []string{q.Workspace, q.AllowWrite[0], q.CacheDir, honest} {
		write(t, dir+"/bwrap", "#!/bin/sh\necho >"+ran)
	}
	must(t, os.Symlink(q.Workspace+"/bwrap", links+"/bwrap"))
	must(t, os.Symlink(honest, q.Workspace+"/out"))
	t.Chdir(honest)
	for _, dir := range []string{".", ":", q.Workspace, q.AllowWrite[0], q.CacheDir, links, q.Workspace + "/out", honest} {
		q.Environ = []string{"PATH=" + dir}
		_, _, _ = local.Choose(t.Context(), "bwrap", q)
		if _, err := os.Stat(ran); (err == nil) != (dir == honest) {
			t.Fatalf("with PATH=%s, the mark of a run: %v", dir, err)
		}
	}
}

// wrapped makes q find a bwrap that runs script first.
func wrapped(t *testing.T, q *sandbox.Query, script string) {
	dir := tempDir(t)
	write(t, dir+"/bwrap", "#!/bin/sh\nPATH=/usr/bin:/bin\n"+script+"\nexec "+realBwrap(t)+` "$@"`)
	q.Environ = []string{"PATH=" + dir}
}

func TestOnlyOldBwrapOptionsAreUsed(t *testing.T) {
	q := query(t)
	wrapped(t, &q, `for a; do case $a in
--unshare-all|--unshare-user|--cap-drop|--as-pid-1|--proc|--dev|--tmpfs|--bind|--ro-bind|--symlink|--remount-ro) ;;
--) break;; --*) echo "bwrap: Unknown option $a" >&2; exit 1;; esac; done`)
	q.Own = []string{q.Workspace + "/own"}
	write(t, q.Workspace+"/own/file", "")
	sh(t, startShell(t, "bwrap", q), "touch file")
}

func TestFolderSwappedForALinkIsNotMounted(t *testing.T) {
	eachMode(t, modes[:3], func(t *testing.T, mode string) {
		q, dir := query(t), tempDir(t)
		write(t, dir+"/shown/folder/file", "")
		write(t, dir+"/secret/folder/file", "")
		q.AllowRead = []string{dir + "/shown/folder"}
		b, facts := choose(t, mode, q)
		start(t, b, shellSpec(q, facts))
		host(t, dir, "mv shown was && ln -s secret shown")
		if _, err := b.Start(t.Context(), shellSpec(q, facts)); err == nil || !strings.Contains(err.Error(), "link") {
			t.Errorf("got %v", err)
		}
	})
}

func TestFolderSwappedDuringAStartIsNoticed(t *testing.T) {
	q, dir := query(t), tempDir(t)
	write(t, dir+"/shown/file", "")
	write(t, dir+"/secret/file", "")
	q.AllowRead = []string{dir + "/shown"}
	wrapped(t, &q, "if [ -e "+dir+"/now ]; then mv "+dir+"/shown "+dir+"/was; ln -s secret "+dir+"/shown; fi")
	b, facts := choose(t, "bwrap", q)
	start(t, b, shellSpec(q, facts))
	write(t, dir+"/now", "")
	if _, err := b.Start(t.Context(), shellSpec(q, facts)); err == nil || !strings.Contains(err.Error(), "was replaced") {
		t.Errorf("got %v", err)
	}
}

func TestProgramsInTheWorkspace(t *testing.T) {
	q := query(t)
	bin := q.Workspace + "/bin"
	copyProgram(t, q.Program, bin+"/bulkhead-worker")
	write(t, bin+"/bulkhead", "")
	q.Program, q.Own = bin+"/bulkhead-worker", []string{bin + "/bulkhead", bin + "/bulkhead-container"}
	t.Run("bwrap", func(t *testing.T) {
		shell := startShell(t, "bwrap", q)
		host(t, bin, "echo rebuilt >new && mv new bulkhead")
		sh(t, shell, "touch file && ! touch bin/bulkhead && ! touch bin/bulkhead-container && ! cat bin/bulkhead-worker && ! mv bin old")
	})
	t.Run("landlock", func(t *testing.T) {
		if _, facts := choose(t, "landlock", q); !strings.Contains(strings.Join(facts.Isolation.Gaps, "\n"), bin) {
			t.Errorf("the gaps do not name them: %q", facts.Isolation.Gaps)
		}
		q.CacheDir = filepath.Join(q.Workspace, "cache")
		if _, _, err := local.Choose(t.Context(), "landlock", q); err == nil || !strings.Contains(err.Error(), q.CacheDir) {
			t.Errorf("with Bulkhead's cache in the workspace: %v", err)
		}
	})
}
