package sandboxtest_test

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
)

var walled = []string{"bwrap", "namespaces", "landlock"}

func startRow(t *testing.T, b sandbox.Backend, q sandbox.Query, facts sandbox.Facts, row policy.Row) sandbox.Process {
	t.Helper()
	must(t, grants.Fault(facts, row))
	return start(t, b, sandbox.Spec{Program: q.Program, Grant: grants.Derive(facts, row), Stderr: io.Discard})
}

func needProgram(t *testing.T, name string) string {
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	if err != nil {
		lacking(t, err)
	}
	return path
}

func TestAServersProgramRunsWithOnlyItsInstallation(t *testing.T) {
	const helpers = `cd home
file() { mkdir -p "$(dirname "$1")"; printf '%b\n' "${2-token=SECRET1234}" >"$1"; }
program() { file "$1" "$2"; chmod +x "$1"; }
`
	// Each prints "served", which it reads from its installation. None is on PATH.
	cases := map[string]struct{ script, program, kept string }{
		"go":    {`program go/bin/server '#!/bin/sh\necho served'; program go/bin/other '#!/bin/sh'; file go/src/app/.env`, "~/go/bin/server", "go/bin/other go/src/app/.env"},
		"conda": {`program env/bin/server '#!/bin/sh\ncat "${0%/*}/../lib/word"'; file env/lib/word served; file env/conda-meta/history; file env/.condarc`, "~/env/bin/server", "env/conda-meta/history env/.condarc"},
		"an npm prefix": {`m=npm/lib/node_modules; program $m/server/cli.js '#!/usr/bin/env node\nconsole.log(require("word"))'; file $m/word/index.js 'module.exports="served"'
			mkdir npm/bin; ln -s ../lib/node_modules/server/cli.js npm/bin/server; file npm/etc/npmrc`, "~/npm/bin/server", "npm/etc/npmrc"},
		"an npm project": {`m=tools/node_modules; program $m/server/cli.js '#!/usr/bin/env node\nconsole.log(require("word"))'; file $m/word/index.js 'module.exports="served"'
			mkdir $m/.bin; ln -s ../server/cli.js $m/.bin/server; file tools/.npmrc`, "~/tools/node_modules/.bin/server", "tools/.npmrc"},
		"nvm": {`n=.nvm/versions/node/v22; program $n/bin/node '#!/bin/sh\necho served'; program $n/lib/node_modules/server/cli.js '#!/usr/bin/env node\nprocess.exit(1)'
			ln -s ../lib/node_modules/server/cli.js $n/bin/server; file $n/etc/npmrc; file .nvm/alias/default`, "~/.nvm/versions/node/v22/bin/server", ".nvm/versions/node/v22/etc/npmrc .nvm/alias/default"},
		"a venv": {`/usr/bin/python3 -m venv --without-pip venv; file "$(echo venv/lib/*/site-packages)/server.py" 'print("served")'
			program venv/bin/server "#!$PWD/venv/bin/python\nimport server"; file venv/pip.conf`, "~/venv/bin/server", "venv/pip.conf"},
	}
	node := needProgram(t, "node")
	for _, mode := range walled {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			q, named := query(t), map[string]sandbox.Reach{"bare": {Program: "sh"}}
			dir := filepath.Dir(q.Workspace)
			q.Environ = append(q.Environ, "PATH=/usr/bin:/bin:"+filepath.Dir(node))
			write(t, dir+"/home/diary", "private")
			for name, c := range cases {
				host(t, dir, helpers+c.script)
				named[name] = sandbox.Reach{Program: c.program}
			}
			q.Named, _ = json.Marshal(named)
			b, facts := choose(t, mode, q)
			row := func(name string) policy.Row {
				return policy.Row{Worker: name, Effects: policy.Exec, Extras: policy.Apart | policy.Named}
			}
			bare := startRow(t, b, q, facts, row("bare"))
			for name, c := range cases {
				server, program := startRow(t, b, q, facts, row(name)), dir+"/home"+c.program[1:]
				if got := sh(t, server, program); got != "served\n" {
					t.Errorf("%s printed %q", name, got)
				}
				if outcome, err := ask(bare, "read", program); err != nil || outcome.Err == "" {
					t.Errorf("another server can read %s: %v", program, err)
				}
				for kept := range strings.FieldsSeq(c.kept + " diary") {
					_, control := os.ReadFile(dir + "/home/" + kept)
					if outcome, err := ask(server, "read", dir+"/home/"+kept); err != nil || control != nil || outcome.Err == "" {
						t.Errorf("%s can read %s: %v, %v", name, kept, err, control)
					}
				}
			}
		})
	}
}

// The shell fetches from a proxy in a folder that only it is given, and goes on running.
func TestWorkersApartFindModulesOfTheHostAndOfTheShell(t *testing.T) {
	const publish = `for m in old new; do
		d=proxy/example.test/$m/@v z=example.test/$m@v1.0.0; mkdir -p $d $z
		echo "module example.test/$m" | tee $z/go.mod >$d/v1.0.0.mod; echo "package $m" >$z/$m.go; echo '{"Version":"v1.0.0"}' >$d/v1.0.0.info
		/usr/bin/python3 -c 'import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], "w"); [z.write(f) for f in sys.argv[2:]]; z.close()' $d/v1.0.0.zip $z/*
	done
	mkdir -p home/.cache/go-build/00; cd work; printf 'module app\ngo 1.22\n' >go.mod
	printf 'package app\nimport _ "example.test/old"\n' >old.go
	GOPROXY=file://$PWD/../proxy GOSUMDB=off GOFLAGS=-modcacherw GOMODCACHE=$PWD/../home/go/pkg/mod go get example.test/old@v1.0.0`
	needProgram(t, "go")
	for _, mode := range walled {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			q := query(t)
			dir := filepath.Dir(q.Workspace)
			host(t, dir, publish)
			q.WarmCaches, q.Environ = true, append(q.Environ, "GOFLAGS=-modcacherw")
			b, facts := choose(t, mode, q)
			servers := startRow(t, b, q, facts, policy.LanguageServers())
			facts.AllowRead = []string{dir + "/proxy"}
			shell := start(t, b, shellSpec(q, facts))
			sh(t, shell, `printf 'package app\nimport _ "example.test/new"\n' >new.go; GOPROXY=file://`+dir+`/proxy GOSUMDB=off go get example.test/new@v1.0.0`)
			sh(t, servers, "go build ./...")

			const mark = `"$(go env GOCACHE)/mark" "$(go env GOMODCACHE)/mark"`
			sh(t, servers, "touch "+mark)
			sh(t, shell, "for mark in "+mark+"; do test ! -e $mark || exit 1; done")
			if _, err := os.Stat(dir + "/home/go/pkg/mod/mark"); err == nil {
				t.Error("the host's cache was written")
			}

			// What the shell does to its downloads keeps no worker from starting, and shows it nothing new.
			write(t, dir+"/home/diary", "private")
			sh(t, shell, `d=~/go/pkg/mod/cache/download; rm -r $d; ln -s `+dir+`/home $d`)
			sh(t, startRow(t, b, q, facts, policy.LanguageServers()), "! cat "+facts.Home+"/go/pkg/mod/cache/download/diary")
		})
	}
}
