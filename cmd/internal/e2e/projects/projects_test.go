//go:build slow

package projects_test

import (
	"strings"
	"testing"
)

func TestInstallBuildTestAndCommit(t *testing.T) {
	for where, s := range map[string]setting{"direct": {}, "inspected": {inspected: true}, "landlock": {landlock: true}} {
		for name, project := range languages {
			t.Run(where+"/"+name, func(t *testing.T) {
				t.Parallel()
				l := project(t)
				m := l.on(t, s)
				m.outside("git init -q")
				check := m.keepsHome()
				r := m.inside(l.fetch+"\n"+l.test+"\ngit add -A\ngit commit -qm 'Use seven'", m.allow...)
				if !strings.Contains(r.Stdout+r.Stderr, l.passed) || strings.Contains(r.Stderr, "Picked up") {
					t.Errorf("want %q and no noise, got %s", l.passed, r)
				}
				if got := m.outside("git log --format='%an: %s'; git status --porcelain"); got != "Ada Example: Use seven\n" {
					t.Errorf("the user's repository has %q", got)
				}
				// The next session needs no network, and finds no token.
				m.inside(l.offline)
				search := "grep -rIqs TOKEN " + m.Home + ` "$HOME" || env | grep -q TOKEN`
				m.inside("if " + search + "; then exit 1; fi")
				m.outside(search)
				check()
			})
		}
	}
}

func TestCachesStartFromTheHosts(t *testing.T) {
	for name, project := range languages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := project(t)
			m := l.on(t, setting{})
			m.outside("export MAVEN_OPTS=-Duser.home=$HOME\n" + l.fetch)
			m.home(".config/bulkhead/config.toml", "warm_caches = false\n")
			check := m.keepsHome()
			if r := m.start(l.offline).Wait(); r.Code == 0 {
				t.Errorf("the host's cache served with warm_caches off: %s", r)
			}

			m.home(".config/bulkhead/config.toml", "")
			// The first stays until the second is done, so both have the caches at once.
			first := m.start(l.offline + "\ntouch first; until [ -e second ]; do sleep 0.05; done")
			m.inside("for i in $(seq 1200); do [ -e first ] || sleep 0.05; done; trap 'touch second' EXIT\n" + l.offline)
			m.succeeds(first)
			if l.readsThrough {
				m.inside(l.offline, m.OnLandlock(4)...)
			}
			check()
		})
	}
}

func TestPackagesStandsForTheUsersRegistries(t *testing.T) {
	for name, project := range languages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := project(t)
			// Behind the test's proxy, no name is looked up and no other host can be reached.
			m := l.on(t, setting{inspected: true})
			check := m.keepsHome()
			const fetch = "curl -fsS URL/hello"
			if r := m.start(fetch).Wait(); r.Code == 0 {
				t.Errorf("reached the registry with no rule: %s", r)
			}
			m.inside(fetch, "--allow-host", "@packages")
			check()
		})
	}
}

func TestEachClientUsesTheProxy(t *testing.T) {
	clients := files{
		"curl":        "curl -fsS URL/hello",
		"python":      `python3 -c 'import urllib.request as r; print(r.urlopen("URL/hello").read().decode(), end="")'`,
		"node fetch":  `node -e 'fetch("URL/hello").then(r => r.text()).then(text => process.stdout.write(text))'`,
		"node module": `node --input-type=module -e 'const {get} = await import("URL".split(":")[0]); get("URL/hello", r => r.pipe(process.stdout))'`,
		"java":        "java Fetch.java URL/hello",
	}
	for where, s := range map[string]setting{"direct": {}, "inspected": {inspected: true}, "landlock": {landlock: true}, "both": {true, true}} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, s, "curl", "python3", "node", "javac")
			m.Write("Fetch.java", `class Fetch { public static void main(String[] a) throws Exception {
				java.net.URI.create(a[0]).toURL().openStream().transferTo(System.out); System.out.flush(); } }`)
			for name, script := range clients {
				if name == "java" && s.landlock && !s.inspected {
					continue // the JDK uses no proxy for 127.0.0.2, which Landlock cannot stand in for
				}
				if r := m.start(script+" 2>&1", m.allow...).Wait(); r.Stdout != "hello\n" {
					t.Errorf("%s: %s", name, r)
				}
			}
			if r := m.start(clients["node fetch"]).Wait(); r.Stdout == "hello\n" || !strings.Contains(r.Stderr, "refused a connection") {
				t.Errorf("with no rule, fetch gave %s", r)
			}
			m.inside(`node -e 'const server = require("http").createServer((_, w) => w.end()).listen(0, "127.0.0.1",
				() => fetch("http://localhost:" + server.address().port).then(() => process.exit(0)))'`)
		})
	}
}

func TestCargoBelowTheHomeFolderOnLandlock(t *testing.T) {
	t.Parallel()
	l := rustProject(t)
	m := l.on(t, setting{landlock: true})
	m.Workspace = m.Home + "/app"
	for name, text := range l.files {
		m.Write(name, text)
	}
	if r := m.start("cat ../.cargo/config.toml").Wait(); r.Code == 0 {
		t.Errorf("settings with a token were shown: %s", r)
	}
	settings, _, _ := strings.Cut(l.home[".cargo/config.toml"], "[registry]")
	m.home(".cargo/config.toml", settings)
	m.inside(l.fetch, m.allow...)
}

func TestCAndProgramsInTheHomeFolder(t *testing.T) {
	for where, s := range map[string]setting{"bwrap": {}, "landlock": {landlock: true}} {
		t.Run(where, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t, s, "cc", "make", "python3")
			m.Write("hello.c", "#include <stdio.h>\nint main(void) { puts(\"hello\"); }\n")
			m.home("bin/deploy", "#!/bin/sh\nAPI_KEY=TOKEN\n")
			m.home("bin/notes", "TOKEN\n")
			m.outside(`mkdir -p ~/go/bin; cc -o ~/go/bin/built hello.c; chmod +x ~/bin/deploy
				python3 -m venv --without-pip ~/.local/share/pipx/venvs/tool; cd ~/.local/share/pipx/venvs/tool/bin
				printf '#!%s/python\nprint("hello")\n' "$PWD" >tool; chmod +x tool; ln -s "$PWD/tool" ~/bin/tool`)
			m.Env = append(m.Env, "LANG=xx_XX.UTF-8", "LC_ALL=xx_XX.UTF-8", "PATH="+m.Home+"/bin:"+m.Home+"/go/bin:/usr/bin:/bin")
			r := m.inside("exec 2>&1; make -s hello; ./hello; built; tool; bash -c true; grep -rsh TOKEN " + m.Home + "/bin/{deploy,notes} || true")
			if r.Stdout != "hello\nhello\nhello\n" {
				t.Error(r)
			}
			m.inside("grep -q TOKEN "+m.Home+"/bin/deploy", "--allow-read", m.Home+"/bin")
		})
	}
}

func TestMavenWithASpaceInTheCachePath(t *testing.T) {
	for _, s := range []setting{{inspected: true}, {landlock: true}} {
		l := javaProject(t)
		m := l.on(t, s)
		m.Env = append(m.Env, "XDG_CACHE_HOME="+m.Home+"/my cache")
		if r := m.inside(l.test, m.allow...); !strings.Contains(r.Stdout, l.passed) {
			t.Errorf("%+v: %s", s, r)
		}
	}
}
