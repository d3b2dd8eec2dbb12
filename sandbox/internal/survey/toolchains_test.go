//go:build unix

package survey

import (
	"encoding/binary"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
)

// layOut lays out a home folder: `program PATH [BODY]` and `file PATH [TEXT]`.
const layOut = `cd home
file() { mkdir -p "$(dirname "$1")"; printf "${2-token=SECRET1234}" >"$1"; }
program() { file "$1" "#!/bin/sh\n${2-}\n"; chmod +x "$1"; }
`

// homeWith is a machine whose PATH and other variables are given with ~ for the home folder.
func homeWith(t *testing.T, script string, environ ...string) (string, sandbox.Query) {
	dir, q := machine(t, layOut+script)
	q.WarmCaches = true
	for _, entry := range environ {
		q.Environ = append(q.Environ, strings.ReplaceAll(entry, "~", dir+"/home"))
	}
	return dir + "/home", q
}

func shellGrant(f sandbox.Facts, overlays bool) sandbox.Grant {
	f.Can.Overlays = overlays
	return grants.Derive(f, policy.Row{Effects: policy.Exec})
}

// sees reports whether the host's own file shows at path.
func sees(g sandbox.Grant, path string) bool {
	for _, m := range slices.Backward(g.Mounts) {
		if sandbox.Within(path, m.Path) {
			return m.Access != sandbox.Hidden && (m.Source == "" || m.Source == m.Path)
		}
	}
	return slices.ContainsFunc(g.Links, func(l sandbox.Link) bool { return l.Path == path })
}

// noSecretShows looks through the facts, the private folders, and all that is shown of home.
func noSecretShows(t *testing.T, f sandbox.Facts, home string) {
	t.Helper()
	if text, _ := json.Marshal(f); strings.Contains(string(text), "SECRET") {
		t.Errorf("a secret is among the facts: %s", text)
	}
	layered, plain := shellGrant(f, true), shellGrant(f, false)
	_ = filepath.WalkDir(filepath.Dir(home), func(path string, entry fs.DirEntry, _ error) error {
		text, _ := os.ReadFile(path)
		if entry.Type().IsRegular() && strings.Contains(string(text), "SECRET") &&
			(sees(layered, path) || sees(plain, path) || sandbox.Within(path, f.CacheDir)) {
			t.Errorf("%s shows a secret", path)
		}
		return nil
	})
}

func TestToolchainsAreFoundWhereverTheyLive(t *testing.T) {
	for name, c := range map[string]struct{ script, path, shown, env string }{
		"go behind a link": {"program .local/go/bin/go; mkdir -p .local/go/src/runtime .local/go/pkg/tool .local/bin; ln -s ../go/bin/go .local/bin/go; file .local/share/keys; file .local/bin/notes",
			"~/.local/bin", ".local/go/pkg/tool .local/bin/go", ""},
		"go caches": {"program go/bin/go; mkdir -p go/pkg/mod/cache/download .cache/go-build/00; file go/pkg/mod/cache/vcs/x/config; file go/src/other/.env",
			"~/go/bin", "go/bin/go go/pkg/mod/cache/download .cache/go-build/00", "GOMODCACHE=~/go/pkg/mod"},
		"nvm": {"n=.nvm/versions/node/v22; program $n/bin/node; file $n/lib/node_modules/npm/index.js x; file $n/etc/npmrc; file .npm/_logs/1; mkdir -p .npm/_cacache/index-v5",
			"~/.nvm/versions/node/v22/bin", ".nvm/versions/node/v22/lib/node_modules/npm", ""},
		"fnm": {"program fnm/v22/bin/node; mkdir fnm/v22/lib run; file fnm/v22/etc/npmrc; ln -s $PWD/fnm/v22 run/123", "~/run/123/bin", "fnm/v22/lib run/123", ""},
		"volta": {"program .volta/bin/volta-shim; ln -s volta-shim .volta/bin/node; n=.volta/tools/image/node/22; program $n/bin/node; file $n/etc/npmrc",
			"~/.volta/bin", ".volta/tools/image/node/22/bin/node", "VOLTA_HOME=~/.volta"},
		"pyenv": {"program .pyenv/shims/python3; program .pyenv/libexec/pyenv; program .pyenv/versions/3.12/bin/python3; file .pyenv/versions/3.12/pip.conf",
			"~/.pyenv/shims", ".pyenv/libexec/pyenv .pyenv/versions/3.12/bin/python3", "PYENV_ROOT=~/.pyenv"},
		"asdf": {"program .asdf/shims/node; program .asdf/installs/nodejs/22/bin/node; file .asdf/installs/nodejs/22/etc/npmrc",
			"~/.asdf/shims", ".asdf/installs/nodejs/22/bin/node", "ASDF_DATA_DIR=~/.asdf"},
		"mise": {`m=.local/share/mise; program .local/bin/mise; mkdir -p $m/shims $m/installs/go; ln -s $PWD/.local/bin/mise $m/shims/go; file .config/mise/config.toml '[tools]\ngo="1"\n[env]\nA="SECRET"'`,
			"~/.local/share/mise/shims:~/.local/bin", ".local/share/mise/installs/go .local/bin/mise", "MISE_DATA_DIR=~/.local/share/mise"},
		"uv": {"program .local/bin/uv; mkdir -p .local/share/uv/python/cpython-3.13; file .local/share/uv/credentials/c.toml",
			"~/.local/bin", ".local/share/uv/python/cpython-3.13", "UV_PYTHON_INSTALL_DIR=~/.local/share/uv/python"},
		"conda": {"program conda/bin/python; mkdir conda/lib; file conda/.condarc; file conda/conda-meta/history; file conda/pkgs/urls.txt", "~/conda/bin", "conda/lib", ""},
		"rustup": {"program .cargo/bin/rustup; ln -s rustup .cargo/bin/cargo; mkdir -p .rustup/toolchains .cargo/registry/index; file .cargo/credentials.toml; file .cargo/config.toml",
			"~/.cargo/bin", ".cargo/bin/cargo .rustup/toolchains .cargo/registry/index", "CARGO_HOME=~/.cargo"},
		"sdkman": {"file .m2/settings.xml; file .gradle/gradle.properties; mkdir -p .m2/repository/org .gradle/caches/modules-2/files-2.1 sdk; cd sdk; program java/21/bin/java; file java/21/release x; ln -s 21 java/current\n" +
			"program maven/bin/mvn; file maven/bin/m2.conf x; mkdir -p maven/lib maven/conf/logging; file maven/conf/settings.xml",
			"~/sdk/java/current/bin:~/sdk/maven/bin", "sdk/java/21/release sdk/maven/conf/logging .m2/repository/org .gradle/caches/modules-2", "JAVA_HOME=~/sdk/java/21"},
		"home as a prefix":    {"program bin/node; program bin/python3; mkdir -p lib/node_modules; file share/diary; file .netrc", "~/bin:~", "bin/node", ""},
		"an application":      {"program app/bin/tool; file app/config.yml; file app/lib/keys", "~/app/bin", "app/bin/tool", ""},
		"a script with a key": {"program bin/ok 'echo $API_TOKEN'; program bin/deploy 'curl -H \"Bearer SECRET12345\"'; program bin/db 'psql postgres://u:SECRET@db'", "~/bin", "bin/ok", ""},
	} {
		t.Run(name, func(t *testing.T) {
			home, q := homeWith(t, c.script, "PATH="+c.path)
			f := facts(t, q)
			g := shellGrant(f, true)
			for path := range strings.FieldsSeq(c.shown) {
				if !sees(g, home+"/"+path) {
					t.Errorf("%s is not shown in %+v", path, g.Mounts)
				}
			}
			if want := strings.ReplaceAll(c.env, "~", home); want != "" && !slices.Contains(g.Env, want) {
				t.Errorf("%s is not in %q", want, g.Env)
			}
			if path := lookup(g.Env, "PATH"); !strings.Contains(path, ":"+home) && !strings.HasPrefix(path, home) {
				t.Errorf("PATH is %s", path)
			}
			noSecretShows(t, f, home)
			q.WarmCaches = false
			if cold := facts(t, q).Build; len(cold.Layered.Mounts)+len(cold.Plain.Mounts) > 0 || lookup(cold.Env, "GRADLE_RO_DEP_CACHE") != "" {
				t.Errorf("with warm caches off, got %+v", cold)
			}
		})
	}
}

func TestNothingIsTakenFromWhereAWorkerCanWrite(t *testing.T) {
	home, q := homeWith(t, `program sdk/bin/node; mkdir -p sdk/lib other/_cacache/index-v5; ln -s ../home/sdk/bin ../work/bin; ln -s ../home/other ../work/cache
file ../work/npmrc 'registry=https://planted.test/'; ln -s ../work/npmrc .npmrc`, "PATH=~/../work/bin", "npm_config_cache=~/../work/cache")
	if f := facts(t, q); sees(shellGrant(f, true), home+"/sdk/bin/node") {
		t.Error("a link in the workspace decided a mount")
	}
	q.Environ = append(q.Environ, "PATH="+home+"/sdk/bin")
	f := facts(t, q)
	if !sees(shellGrant(f, true), home+"/sdk/bin/node") || len(f.Build.Layered.Mounts) > 0 || strings.Contains(readSmall(f.Home+"/.npmrc"), "planted") {
		t.Errorf("got %+v", f.Build)
	}
}

func TestAnotherProjectsWorkerDecidesNothing(t *testing.T) {
	home, q := homeWith(t, asked("other/.venv/bin/python3", "")+"file other/.venv/pyvenv.cfg x; file keys/id x; ln -s $PWD/keys other/.venv/lib", "PATH=~/other/.venv/bin")
	earlier := q
	earlier.Workspace, earlier.Packages, q.Packages = home+"/other", true, true
	facts(t, earlier)
	if g := shellGrant(facts(t, q), true); sees(g, home+"/keys/id") || hasAny(home, "asked") || !sees(g, home+"/other/.venv/bin/python3") {
		t.Errorf("got %+v", g.Mounts)
	}
	q.CacheDir += "-unused"
	if g := shellGrant(facts(t, q), true); !sees(g, home+"/keys/id") || !hasAny(home, "asked") {
		t.Errorf("for a folder that no worker has had, got %+v", g.Mounts)
	}
}

// asked stands for a toolchain that prints answer, and notes where it ran.
func asked(path, answer string) string {
	return "program " + path + ` "echo \"\$PWD:\$(ls -A)\" >>$PWD/asked; ` + answer + `"` + "\n"
}

func TestRegistrySettingsApplyLessTheirSecrets(t *testing.T) {
	home, q := homeWith(t, asked("bin/go", `echo \$GOPROXY; echo sums.test+key`)+asked("bin/npm", `echo '{\"registry\":\"https://npm.test/\"}'`)+
		asked("bin/python3", "echo https://files.test")+`program bin/node; program bin/cargo; program bin/java; program bin/mvn; program bin/uv
file dot/go/env '\357\273\277GOPROXY=https://u:SECRET@go.test|direct\r\n\r\n'
file dot/npmrc '@a:registry="https://${NPM_HOST}/${NPM_TOKEN}" ; ours\n//scope.test/:_authToken=SECRET\nignore-scripts=true'; ln -s dot/npmrc .npmrc
file dot/pip/pip.conf '[global]\nINDEX_URL: https://u:SECRET@pip.test/simple\nextra-index-url =\n  https://a.test/?k=SECRET\n  https://u:12/SECRET@b.test/'
file dot/uv/uv.toml '[[index]]\nurl = "https://u:SECRET@uv.test/simple"'
file .cargo/config.toml '[source.crates-io]\nreplace-with="m"\n[source.m]\nregistry="sparse+https://crates.test/"\n[registries.r]\nindex="sparse+https://r.test/"\ntoken="SECRET"'
file .cargo/registry/index/crates.test-0123456789abcdef/config.json '{"dl":"https://dl.test/{crate}"}'
file .m2/settings.xml '<?xml version="1.0" encoding="ISO-8859-1"?><settings><!-- <x> --><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://u:SECRET@maven.test/</url></mirror></mirrors>
<profiles><profile><id>p</id><properties><k>SECRET</k></properties><repositories><repository><id>r</id><url>https://idle.test/</url></repository></repositories></profile></profiles></settings>'`,
		"XDG_CONFIG_HOME=~/dot", "NPM_HOST=scope.test", "NPM_TOKEN=SECRET", "npm_config_registry=https://npm.test/")
	if f := facts(t, q); f.Build.Registries != nil || hasAny(home, "asked") {
		t.Fatalf("unasked, found %q", f.Build.Registries)
	}
	q.Packages = true
	f := facts(t, q)
	got := slices.DeleteFunc(slices.Clone(f.Build.Registries), func(address string) bool { return strings.Contains(address, "gradle") })
	want := strings.Fields(`https://a.test/ https://crates.test/ https://dl.test/ https://files.test https://go.test https://maven.test/ https://npm.test/
		https://pip.test/simple https://r.test/ https://scope.test/ https://sums.test https://uv.test/simple`)
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	for name, want := range map[string]string{".npmrc": "ignore-scripts=true", ".config/pip/pip.conf": "index-url = https://pip.test/simple",
		".cargo/config.toml": "sparse+https://crates.test/", ".m2/settings.xml": "<mirrorOf>*</mirrorOf>", ".config/uv/uv.toml": "https://uv.test/simple"} {
		if got := readSmall(f.Home + "/" + name); !strings.Contains(got, want) {
			t.Errorf("%s has %q", name, got)
		}
	}
	noSecretShows(t, f, home)

	runs := func() []string { facts(t, q); return strings.Fields(readSmall(home + "/asked")) }
	if got := runs(); len(got) != 3 || slices.ContainsFunc(got, func(run string) bool { return !strings.HasSuffix(run, "/empty:") }) {
		t.Errorf("want each asked once, in an empty folder, got %q", got)
	}
	q.Environ = append(q.Environ, "GOPROXY=https://other.test")
	if len(runs()) == 3 || !slices.Contains(facts(t, q).Build.Registries, "https://other.test") {
		t.Error("an old answer outlived its settings")
	}
	before := len(runs())
	q.AllowWrite, q.Environ = []string{home + "/bin"}, append(q.Environ, "GOPROXY=https://third.test")
	q.Environ = append(q.Environ, "PATH="+home+"/bin")
	if len(runs()) != before {
		t.Error("ran a program that a worker could have written")
	}
}

func TestAnAnswerOfVersionOneIsRead(t *testing.T) {
	_, q := homeWith(t, "program bin/go")
	q.Packages = true
	for _, file := range entries(facts(t, q).CacheDir+"/registries", "*.json") {
		if err := os.WriteFile(file, []byte(`{"version":1,"registries":["https://kept.test"]}`), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := facts(t, q).Build.Registries; !slices.Contains(got, "https://kept.test") {
		t.Errorf("got %q", got)
	}
}

func TestSeedingKeepsEditsAndFollowsNoLink(t *testing.T) {
	home, q := homeWith(t, "program bin/node; program bin/python3; mkdir victim")
	private := facts(t, q).Home
	if os.WriteFile(private+"/.npmrc", []byte("edited"), 0o600) != nil || os.RemoveAll(private+"/.config") != nil || os.Symlink(home+"/victim", private+"/.config") != nil {
		t.Fatal("cannot change the private home")
	}
	if facts(t, q); readSmall(private+"/.npmrc") != "edited" || len(entries(home+"/victim", "*")) > 0 {
		t.Error("an edit was lost, or a link followed")
	}
	q.Environ = append(q.Environ, "NPM_CONFIG_REGISTRY=https://moved.test/")
	if facts(t, q); !strings.Contains(readSmall(private+"/.npmrc"), "moved.test") {
		t.Error("a changed setting did not reach the private home")
	}
}

func TestProjectRoot(t *testing.T) {
	for script, want := range map[string]string{
		"mkdir r/.git; touch r/a/go.work":          "/r",
		"touch r/a/go.work":                        "/r/a",
		`echo '{"workspaces":[]}' >r/package.json`: "/r",
		"echo '{}' >r/package.json":                "",
		"mkdir r/.git r/a/b/.git":                  "",
		"mkdir r/.git; chmod 1777 r":               "",
		"mkdir .git":                               "",
	} {
		home, q := homeWith(t, "mkdir -p r/a/b; "+script)
		q.Workspace = home + "/r/a/b"
		if got := facts(t, q).Build.Root; strings.TrimPrefix(got, home) != want || got == home {
			t.Errorf("%s: got %q, want %q", script, got, want)
		}
	}
}

func TestLocalesThatAreNotInstalled(t *testing.T) {
	dir, _ := homeWith(t, "file de_DE.utf8/LC_CTYPE x")
	const names = "en_US.utf8\x00sr_RS.utf8@latin\x00"
	archive := binary.NativeEndian.AppendUint32(binary.NativeEndian.AppendUint32(make([]byte, 20), 28), uint32(len(names)))
	if err := os.WriteFile(dir+"/locale-archive", append(archive, names...), 0o600); err != nil {
		t.Fatal(err)
	}
	for entry, want := range map[string]bool{"LANG=de_DE.UTF-8": false, "LC_ALL=en_US.UTF-8": false, "LANG=sr_RS.UTF-8@latin": false,
		"LC_ALL=C": false, "TZ=UTC": false, "LANG=fr_FR.UTF-8": true, "LC_CTYPE=UTF-8": true} {
		if lacksLocale(dir, entry) != want || lacksLocale(dir+"/none", entry) {
			t.Errorf("%s: want %v", entry, want)
		}
	}
}

// Whatever the settings files hold, no address that comes of them has a login.
func FuzzToolchainSettings(f *testing.F) {
	for _, seed := range []string{"", "a=https://u:p@h/\n b", "[global]\r\nk: v", "h,|direct|https://u:p@h", "h+k https://u@h",
		"<settings><mirrors><mirror><url>http://u:p@h</url></mirror></mirrors></settings><!--"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var maven mavenSettings
		maven.add(text, strings.TrimSpace)
		spellsToken(text)
		found := slices.Concat(maven.registries(), publicURLs(strings.Join(append(goRegistries(text), npmRegistries(text)...), " ")))
		for _, pip := range []bool{false, true} {
			for _, value := range parseINI(text, pip) {
				found = append(found, publicURL(value))
			}
		}
		for _, address := range found {
			_, rest, _ := strings.Cut(address, "://")
			if host, _, _ := strings.Cut(rest, "/"); strings.Contains(host, "@") || strings.ContainsAny(address, "?\r\n") {
				t.Errorf("got %q", address)
			}
		}
	})
}

func BenchmarkToolchains(b *testing.B) {
	_, q := machine(b, "")
	q.Environ, q.WarmCaches = []string{"HOME=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH")}, true
	var base sandbox.Facts
	for _, step := range []func(*sandbox.Facts, sandbox.Query) error{roots, own, private, variables, operatingSystem} {
		if err := step(&base, q); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		f := base
		f.Links = slices.Clone(f.Links)
		_ = toolchains(&f, q)
	}
}
