package kube

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	core "k8s.io/api/core/v1"
	meta "k8s.io/apimachinery/pkg/apis/meta/v1"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
	"bulkhead/sandbox/kube/ferry"
	"bulkhead/sandbox/kube/inpod"
)

var update = flag.Bool("update", false, "rewrite testdata")

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		check(t, os.WriteFile(path, []byte(got), 0o644))
	}
	if want, err := os.ReadFile(path); string(want) != got {
		t.Errorf("%s has changed (%v). Rewrite it with -update, and read the diff.\n%s", path, err, got)
	}
}

func optionsWith(t *testing.T, pairs ...string) options {
	t.Helper()
	q := sandbox.Query{Options: map[string]string{"image": "registry.example.com/workers:1"}}
	for pair := range slices.Chunk(pairs, 2) {
		q.Options[pair[0]] = pair[1]
	}
	o, err := optionsOf(q, 0)
	check(t, err)
	return o
}

func TestPodSpecs(t *testing.T) {
	spec := func(o options, workspace, tree string) *core.Pod {
		l, err := layoutOf(workspace, tree)
		check(t, err)
		return podFor("bulkhead-session", o, l)
	}
	team := optionsWith(t, "kube_claim", "project", "kube_namespace", "agents", "kube_runtime_class", "kata", "kube_user", "2000",
		"kube_cpu", "2", "kube_memory", "1Gi", "kube_storage", "5Gi", "kube_expiry_seconds", "600")
	for name, pod := range map[string]*core.Pod{
		"clone":   spec(optionsWith(t), "/home/ada/app", "/home/ada/app"),
		"claim":   spec(team, "/root/my $(app) é", "/root/my $(app) é"),
		"witness": witnessFor(&core.Pod{ObjectMeta: meta.ObjectMeta{Name: "bulkhead-session", UID: "1234"}}, team),
	} {
		text, err := json.MarshalIndent(pod, "", "  ")
		check(t, err)
		golden(t, name+".json", string(text)+"\n")
	}
}

func podFacts() sandbox.Facts {
	const work, project = "/home/ada/app", inpod.Cache + "/project"
	return sandbox.Facts{Workspace: work, CacheDir: inpod.Cache, Data: inpod.Data, Own: []string{inpod.Own}, System: []string{"/usr"},
		Home: project + "/home", Temp: project + "/tmp", Scratch: project + "/scratch", Apart: sandbox.ApartFacts{Dir: project + "/apart"},
		Git: []string{work + "/.git"}, Repos: sandbox.RepoFacts{List: []sandbox.Repo{{Tree: work, Dir: work + "/.git", Common: work + "/.git"}}}}
}

func TestEachGrantGetsTheLeastContainer(t *testing.T) {
	facts, table := podFacts(), ""
	l := layout{facts.Workspace, facts.Workspace, facts.Workspace}
	rows := map[string]policy.Row{"unpack": rowOf(ferry.Unpack), "collect": rowOf(ferry.Collect)}
	names := strings.Fields("todo web_fetch read grep inspect crawl edit warden checkpoint browser git_log hook lsp lsp_rename debug bash unpack collect")
	for _, name := range names {
		row, ok := policy.Lookup(name)
		if !ok {
			row = rows[name]
		}
		grant := grants.Derive(facts, row)
		container, err := l.containerFor(grant)
		check(t, err)
		table += fmt.Sprintln(name, container, len(l.furnished(grant).Mounts) > len(grant.Mounts))
	}
	golden(t, "containers.txt", "worker, container, has /tmp\n"+table)

	facts.AllowWrite = []string{"/opt/elsewhere"}
	if name, err := l.containerFor(grants.Derive(facts, policy.Shell())); err == nil {
		t.Errorf("a grant to write the image got %s", name)
	}
}

func TestTheWorkspaceNeverCoversTheSystem(t *testing.T) {
	for _, c := range [][3]string{
		{"/srv/app", "/srv/app", "/srv/app"}, {"/srv/app/web", "/srv/app", "/srv"}, {"/usr/src/app", "/usr/src/app", "/usr/src/app"},
		{"/app/web", "/app", ""}, {"/usr", "/usr", ""}, {"/bulkhead", "/bulkhead", ""}, {"/etc/app", "/etc/app", ""}, {"/srv/a:b", "/srv/a:b", ""}, {`C:\app`, `C:\app`, ""},
	} {
		if l, err := layoutOf(c[0], c[1]); (err != nil) != (c[2] == "") || err == nil && l.volume != c[2] {
			t.Errorf("%s: got %+v, %v", c[0], l, err)
		}
	}
	shell := grants.Derive(podFacts(), policy.Shell())
	for _, m := range (layout{"/tmp/a/app/web", "/tmp/a/app", "/tmp/a"}).furnished(shell).Mounts {
		if m.Path == "/tmp" {
			t.Error("/tmp gives a subfolder's shell the rest of the repository")
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for name, value := range map[string]string{"image": "", "kube_cpu": "lots", "kube_storage": "-1Gi", "kube_user": "0", "kube_expiry_seconds": "1.5", "kube_memory": "5Gi"} {
		q := sandbox.Query{Options: map[string]string{"image": "workers"}}
		q.Options[name] = value
		if _, err := optionsOf(q, time.Minute); err == nil || !strings.Contains(err.Error(), name) {
			t.Errorf("%s = %q: got %v", name, value, err)
		}
	}
}
