package docker

import (
	"bytes"
	"cmp"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/gofrs/flock"

	"bulkhead/sandbox"
	"bulkhead/sandbox/enginetest"
	"bulkhead/sandbox/sandboxtest"
)

func TestMain(m *testing.M) { enginetest.Main(m) }

func podman(t *testing.T) enginetest.Engine {
	t.Parallel()
	return enginetest.Engine{New: Podman.Backend, Environ: enginetest.NeedPodman(t)}
}

func TestSuiteOnPodman(t *testing.T) {
	t.Parallel()
	checks := map[string]func(enginetest.Engine, *testing.T){
		"walls":             func(e enginetest.Engine, t *testing.T) { e.Suite(t, sandboxtest.Quick) },
		"awkward paths":     enginetest.Engine.AwkwardPaths,
		"read-only is deep": enginetest.Engine.ReadOnlyGoesDeep,
	}
	if enginetest.AllOfPodman() {
		checks["walls"] = func(e enginetest.Engine, t *testing.T) { e.Suite(t, sandboxtest.InTests) }
		checks["limits"], checks["named docker"] = enginetest.Engine.Limits, namedDocker
	}
	for name, check := range checks {
		t.Run(name, func(t *testing.T) { check(podman(t), t) })
	}
}

// namedDocker is for the systems whose docker is Podman.
func namedDocker(e enginetest.Engine, t *testing.T) {
	dir := enginetest.Dir(t)
	program, err := exec.LookPath("podman")
	if err := cmp.Or(err, os.Symlink(program, dir+"/docker")); err != nil {
		t.Fatal(err)
	}
	e.New, e.Environ = Docker.Backend, append(e.Environ, "PATH="+dir+":"+os.Getenv("PATH"))
	e.AwkwardPaths(t)
}

// use makes a private Podman this process's own.
func use(t *testing.T, environ []string) {
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		t.Setenv(name, value)
	}
}

func TestAnImageOnPodman(t *testing.T) {
	e := enginetest.Engine{New: Podman.Backend, Environ: enginetest.NeedPodman(t)}
	// It comes by way of another Podman, so that what Export wrote is run.
	e.Image(t, func(archive []byte) error {
		use(t, enginetest.NeedPodman(t))
		var exported bytes.Buffer
		if err := Podman.Import(t.Context(), nil, bytes.NewReader(archive)); err != nil {
			return err
		}
		err := Podman.Export(t.Context(), nil, enginetest.Toolbox, &exported)
		use(t, e.Environ)
		return cmp.Or(err, Podman.Import(t.Context(), nil, &exported))
	})
}

func TestPodmanCollectsOnlyWhatIsAbandoned(t *testing.T) {
	e, dir := Podman.find(sandbox.Facts{}, append(podman(t).Environ, "PATH="+os.Getenv("PATH"))), t.TempDir()
	live := flock.New(dir + "/bulkhead-live")
	if err := cmp.Or(live.Lock(), e.learn(t.Context())); err != nil {
		t.Fatal(err)
	}
	defer live.Close()
	image, err := e.bareImage(t.Context(), nil)
	for name, user := range map[string]string{"bulkhead-live": "0", "bulkhead-dead": "0", "bulkhead-theirs": "7"} {
		_, failed := e.ask(t.Context(), "create", "--network=none", "--name="+name, "--label=bulkhead.user="+user, "--label=bulkhead.folder="+dir+"/"+name, image, "/none")
		err = cmp.Or(err, failed)
	}
	e.Collect(t.Context())
	left, failed := e.ask(t.Context(), "ps", "--all", "--sort=names", "--format={{.Names}}")
	if err := cmp.Or(err, failed); err != nil || string(left) != "bulkhead-live\nbulkhead-theirs\n" {
		t.Errorf("%q is left: %v", left, err)
	}
}

func TestInPodmansOwnSettingsAProfileIsShownAndAVolumeRefused(t *testing.T) {
	e, dir := podman(t), enginetest.Dir(t)
	program, err := os.Executable()
	if err := cmp.Or(err, os.Mkdir(dir+"/work", 0o755)); err != nil {
		t.Fatal(err)
	}
	q := sandbox.Query{Workspace: dir + "/work", CacheDir: dir + "/cache", Program: program, Environ: append(e.Environ, "PATH="+os.Getenv("PATH"), "HOME="+dir)}
	file := strings.TrimPrefix(e.Environ[0], "CONTAINERS_CONF=")
	plain, err := os.ReadFile(file)
	if err := cmp.Or(err, os.WriteFile(dir+"/open.json", []byte(`{"defaultAction":"SCMP_ACT_ALLOW"}`), 0o644)); err != nil {
		t.Fatal(err)
	}
	probe := func(setting string) (sandbox.Isolation, error) {
		if err := os.WriteFile(file, bytes.Replace(plain, []byte("[containers]\n"), []byte("[containers]\n"+setting+"\n"), 1), 0o644); err != nil {
			t.Fatal(err)
		}
		facts, err := e.New().Probe(t.Context(), q)
		return facts.Isolation, err
	}
	if got, err := probe(""); err != nil || got.Strength != sandbox.Full {
		t.Fatalf("got %+v, %v", got, err)
	}
	if got, err := probe(`seccomp_profile = "` + dir + `/open.json"`); err != nil || got.Strength != sandbox.Reduced || !strings.Contains(strings.Join(got.Gaps, " "), "/open.json") {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := probe(`volumes = ["` + dir + `:/tmp/shared"]`); err == nil || !strings.Contains(err.Error(), `adds "/tmp/shared"`) {
		t.Errorf("got %v", err)
	}
}
