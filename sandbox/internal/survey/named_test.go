//go:build unix

package survey

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
)

type reach = sandbox.Reach

func list(paths ...string) []string { return paths }

func naming(t *testing.T, script string, named map[string]reach) (string, sandbox.Query) {
	dir, q := machine(t, "mkdir home/bin; printf '#!/bin/sh\n' >home/bin/server; chmod +x home/bin/server\n"+script)
	q.Named, _ = json.Marshal(named)
	return dir, q
}

func serverRow(name string) policy.Row {
	return policy.Row{Worker: name, Effects: policy.ReadFs | policy.WriteFs | policy.Exec, Extras: policy.Apart | policy.Named}
}

func TestABadPathStopsOnlyItsOwnWorker(t *testing.T) {
	const repo = "mkdir -p work/.git/objects work/.git/refs work/.git/hooks; echo 'ref: refs/heads/main' >work/.git/HEAD; touch work/.git/config"
	for name, c := range map[string]struct {
		script string
		reach  reach
		want   string
	}{
		"missing":                  {"", reach{Read: list("none")}, `read "none": no such file`},
		"empty":                    {"", reach{Write: list("")}, "empty"},
		"the root":                 {"", reach{Write: list("/")}, "narrower"},
		"processes":                {"", reach{Read: list("/proc/1")}, "narrower"},
		"the system":               {"", reach{Write: list("/usr/share")}, "parts of the system"},
		"Bulkhead's state":         {"", reach{Read: list("../state")}, "Bulkhead's own"},
		"the private homes":        {"", reach{Write: list("../cache")}, "Bulkhead's own"},
		"git's hooks":              {repo, reach{Write: list(".git/hooks")}, "git repository's own folder"},
		"git's config":             {repo, reach{Read: list(".git/config")}, "git repository's own folder"},
		"another's hooks":          {"mkdir -p home/app/.git/hooks", reach{Write: list("~/app/.git/hooks")}, "git repository's own folder"},
		"a link in the workspace":  {"ln -s ../home work/docs", reach{Read: list("docs")}, "workers can write"},
		"a link and back":          {"ln -s ../home/bin work/docs", reach{Read: list("docs/..")}, "workers can write"},
		"a link of another's":      {"ln -s .. home/out/up", reach{Read: list("~/out/up")}, "workers can write"},
		"a link of its own":        {"mkdir home/mine; ln -s .. home/mine/up", reach{Write: list("~/mine", "~/mine/up")}, "workers can write"},
		"too many":                 {"", reach{Read: slices.Repeat(list("."), maxNamedPaths+1)}, "more than 256"},
		"no such program":          {"", reach{Program: "none"}, "no such program"},
		"no such file":             {"", reach{Program: "~/none"}, "no such file"},
		"a text":                   {"touch home/notes", reach{Program: "~/notes"}, "not an executable"},
		"Bulkhead's program":       {"chmod +x bin/worker", reach{Program: "../bin/worker"}, "Bulkhead's own"},
		"a program behind a link":  {"ln -s ../home/bin/server work/server", reach{Program: "./server"}, "workers can write"},
		"a program of a worker's":  {"mkdir home/out/bin; cp home/bin/server home/out/bin/planted", reach{Program: "planted"}, "no such program"},
		"settings that could come": {"mkdir home/.config", reach{Write: list("~/.config")}, "a worker could make it"},
	} {
		t.Run(name, func(t *testing.T) {
			dir, q := naming(t, "mkdir home/out\n"+c.script, map[string]reach{"bad": c.reach, "good": {Program: "server", Read: list("."), Write: list("~/out")}})
			q.Own, q.Environ = append(q.Own, dir+"/home/.config/bulkhead"), append(q.Environ, "PATH="+dir+"/home/out/bin:"+dir+"/home/bin")
			f := facts(t, q)
			if err := grants.Fault(f, serverRow("bad")); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("want %q, got %v", c.want, err)
			}
			if g := grants.Derive(f, serverRow("bad")); len(g.Mounts) > 0 || g.Exec {
				t.Errorf("it got %+v", g)
			}
			g := grants.Derive(f, serverRow("good"))
			if err := grants.Fault(f, serverRow("good")); err != nil || !sees(g, dir+"/home/out") || !sees(g, dir+"/work") || strings.Contains(lookup(g.Env, "PATH"), "/out/") {
				t.Errorf("the other got %v, %+v", err, g)
			}
		})
	}
}

func TestNoMountComesFromALinkThatAnExtensionCouldHaveWritten(t *testing.T) {
	const script = "mkdir -p home/out home/private/bin; cp home/bin/server home/private/bin/tool; ln -s ../private home/out/link"
	for _, writes := range []bool{false, true} {
		r := reach{Read: list("~/out")}
		if writes {
			r = reach{Write: list("~/out", "~/gone")} // it cannot start now, but once could
		}
		dir, q := naming(t, script, map[string]reach{"s": r})
		q.Environ = append(q.Environ, "PATH="+dir+"/home/out/link/bin")
		if sees(shellGrant(facts(t, q), true), dir+"/home/private/bin/tool") == writes {
			t.Errorf("with write %v, the toolchain behind the link is wrongly shown or not", writes)
		}
		q.AllowRead = list(dir + "/home/out/link")
		if _, err := Facts(q); (err != nil) != writes {
			t.Errorf("with write %v, an allowed path behind the link gave %v", writes, err)
		}
	}
}

func TestRepositoriesAndMissingOwnPathsAreFrozenInANamedFolder(t *testing.T) {
	dir, q := naming(t, "mkdir -p home/src/.git home/src/app/.git home/src/deep/.config", map[string]reach{"s": {Program: "server", Write: list("~/src")}})
	q.Own = append(q.Own, dir+"/home/src/deep/.config/bulkhead")
	g := grants.Derive(facts(t, q), serverRow("s"))
	for path, want := range map[string]sandbox.Access{"": sandbox.ReadWrite, "/.git": sandbox.ReadOnly, "/app/.git": sandbox.ReadOnly, "/deep/.config": sandbox.ReadOnly} {
		if !slices.ContainsFunc(g.Mounts, func(m sandbox.Mount) bool { return m.Path == dir+"/home/src"+path && m.Access == want }) {
			t.Errorf("src%s is not %s in %+v", path, want, g.Mounts)
		}
	}
}

func TestAProgramInTheWorkspaceBringsNothingWithIt(t *testing.T) {
	dir, q := naming(t, "mkdir -p work/env/bin work/env/lib home/tool/bin home/tool/lib home/tool/conda-meta; touch work/env/pyvenv.cfg; cp home/bin/server home/tool/bin/python\n"+
		`printf '#!%s/home/tool/bin/python\n' "$PWD" >work/env/bin/server; chmod +x work/env/bin/server`, map[string]reach{"s": {Program: "env/bin/server"}})
	g := grants.Derive(facts(t, q), serverRow("s"))
	if !sees(g, dir+"/work/env/bin/server") || sees(g, dir+"/work/env/lib") || sees(g, dir+"/home/tool/bin/python") || g.Dir != dir+"/work" {
		t.Errorf("got %+v", g)
	}
}

func TestNamedPathsFollowTheWorkspaceIntoAWorktree(t *testing.T) {
	dir, q := naming(t, "mkdir work/docs work/.git", map[string]reach{"s": {Program: "server", Read: list("docs", "~/../work/docs", "../home")}})
	q.TreesDir = dir + "/trees"
	tree := facts(t, q).Trees + "/one"
	if err := os.MkdirAll(tree+"/docs", 0o700); err != nil {
		t.Fatal(err)
	}
	q.Worktree = "one"
	if got := facts(t, q).Apart.Named["s"]; !slices.Equal(got.Read, list(tree+"/docs", tree+"/docs", dir+"/home")) {
		t.Errorf("got %+v", got)
	}
}

func TestHomesLieWithTheProjectsCachesAndHaveItsRegistries(t *testing.T) {
	dir, q := naming(t, "cp home/bin/server home/bin/node; printf 'registry=https://u:SECRET@npm.example/\n' >home/.npmrc", map[string]reach{"s": {Program: "server"}, "../home": {Program: "server"}})
	f := facts(t, q)
	for _, worker := range list("s", "lsp") {
		home := f.Apart.Home(worker)
		if npmrc, _ := os.ReadFile(home + "/.npmrc"); !sandbox.Within(home, projectDir(dir+"/cache", f.Workspace)) || !strings.Contains(string(npmrc), "registry=https://npm.example/") {
			t.Errorf("%s has %q", home, npmrc)
		}
	}
	if f.Apart.Named["../home"].Fault == "" {
		t.Error("a worker's name led to the shell's home")
	}
	noSecretShows(t, f, dir+"/home")
}
