package docker

import (
	"encoding/csv"
	"encoding/json"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/sandbox"
	"bulkhead/sandbox/internal/container"
	"bulkhead/sandbox/internal/plan"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGoldenArguments(t *testing.T) {
	const work = `/home/u/my, "app"`
	box := container.Describe(sandbox.Spec{Program: "/opt/bulkhead-worker", Args: []string{"bash"},
		Grant: sandbox.Grant{Exec: true, PrivateTmp: true, Limits: sandbox.Limits{Processes: 64, MemoryMiB: 256, TempMiB: 8}}},
		[]plan.Step{{Kind: plan.Bind, Path: work, Source: work, Writable: true, IsDir: true}, {Kind: plan.Mask, Path: work + "/.env"}},
		container.Site{Folder: "/cache/containers/bulkhead-1", Hostname: "desk", UID: 1000, GID: 100, Groups: []int{20}, CPUs: 2})
	for name, traits := range map[string]traits{"docker": {runtime: "runsc"}, "docker-rootless": {rootless: true},
		"podman": {podman: true}, "podman-rootless": {podman: true, rootless: true}} {
		got, file := strings.Join(runArguments(box, "IMAGE", traits), "\n")+"\n", "testdata/"+name+".txt"
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(file); string(want) != got {
			t.Errorf("the arguments are not %s (%v):\n%s", file, err, got)
		}
	}
}

func TestNoPathAddsAnOptionToAMount(t *testing.T) {
	path := rapid.StringMatching(`/([a,"= \n\\]|readonly|target=/){0,8}`)
	rapid.Check(t, func(t *rapid.T) {
		bind := container.Bind{Source: path.Draw(t, "source"), Path: path.Draw(t, "path")}
		got, err := csv.NewReader(strings.NewReader(mount(bind))).ReadAll()
		if err != nil || len(got) != 1 || !slices.Equal(got[0], []string{"type=bind", "source=" + bind.Source, "target=" + bind.Path, "readonly"}) {
			t.Fatalf("%q: %v", got, err)
		}
	})
}

func TestACommandThatAWorkerCouldWriteIsNeverRun(t *testing.T) {
	work, honest := t.TempDir(), t.TempDir()
	for _, dir := range []string{work, honest} {
		if err := os.WriteFile(dir+"/podman", nil, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	facts := sandbox.Facts{Workspace: work}
	if e := Podman.find(facts, []string{"PATH=" + work}); e != nil {
		t.Errorf("it found %s", e.program)
	}
	if e := Podman.find(facts, []string{"PATH=" + work + ":" + honest}); e == nil || e.program != honest+"/podman" || sandbox.Getenv(e.environ, "PATH") != honest {
		t.Errorf("it found %+v", e)
	}
}

func TestOnlyAForeignSeccompProfileIsNamed(t *testing.T) {
	for text, want := range map[string]string{
		`{"host":{"security":{"seccompEnabled":true,"seccompProfilePath":"/usr/share/containers/seccomp.json"}}}`: "",
		`{"host":{"security":{"seccompEnabled":true,"seccompProfilePath":""}}}`:                                   "",
		`{"host":{"security":{"seccompEnabled":true,"seccompProfilePath":"/home/me/open.json"}}}`:                 "/home/me/open.json",
		`{"host":{"security":{"seccompEnabled":false}}}`:                                                          "unconfined",
		`{"SecurityOptions":["name=apparmor","name=seccomp,profile=builtin"]}`:                                    "",
		`{"SecurityOptions":["name=seccomp,profile=default"]}`:                                                    "",
		`{"SecurityOptions":["name=seccomp,profile=/etc/docker/open.json"]}`:                                      "/etc/docker/open.json",
		`{"SecurityOptions":["name=rootless"]}`:                                                                   "unconfined",
	} {
		var report info
		if err := json.Unmarshal([]byte(text), &report); err != nil || report.profile() != want {
			t.Errorf("%s: got %q, %v", text, report.profile(), err)
		}
	}
}
