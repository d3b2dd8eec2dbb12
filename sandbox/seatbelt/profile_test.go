//go:build unix

package seatbelt

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
)

var update = flag.Bool("update", false, "rewrite the golden files")

const (
	worker = "/opt/homebrew/bin/bulkhead-worker"
	app    = "/Users/u/app"
	port   = 49200
)

func mac(workspace string) sandbox.Facts {
	const cache, tools = "/Users/u/.cache/bulkhead", "/Library/Developer/CommandLineTools"
	git := workspace + "/.git"
	return sandbox.Facts{
		OS: "darwin", Workspace: workspace, CacheDir: cache, Home: cache + "/p/home", Temp: cache + "/p/tmp", Scratch: cache + "/p/scratch/s",
		Can: sandbox.Abilities{Masks: true, Records: true}, AllowRead: []string{"/Users/u/notes"},
		Own: []string{cache, "/Users/u/.config/bulkhead", worker}, System: []string{"/bin", "/usr/bin", tools}, Developer: []string{tools + "/usr/bin"},
		Build: sandbox.BuildFacts{Paths: []string{"/opt/homebrew/Cellar", "/opt/homebrew/bin"}},
		Git:   []string{git}, Repos: sandbox.RepoFacts{List: []sandbox.Repo{{Tree: workspace, Dir: git, Common: git, Info: git + "/info"}}, Frozen: []string{workspace + "/.husky"}},
		Watch: sandbox.WatchFacts{Hidden: []string{workspace + "/api/v1/.env"}},
	}
}

func grantOf(facts sandbox.Facts, tool string) sandbox.Grant {
	row, _ := policy.Lookup(tool)
	return grants.Derive(facts, row)
}

type fataler interface{ Fatal(...any) }

func modelOf(t fataler, g sandbox.Grant) (Profile, *model) {
	var proxy uint16
	if g.Exec && g.Egress {
		proxy = port
	}
	p, err := ProfileFor(worker, g, proxy)
	if err != nil {
		t.Fatal(err)
	}
	m, err := load(p)
	if err != nil {
		t.Fatal(err)
	}
	return p, m
}

func awkward() sandbox.Grant {
	facts := mac("/tmp/a \"b\") (allow default) ;\\\nZoë=日本")
	facts.AllowRead, facts.AllowWrite = []string{"/etc/ssl", "/tmpfiles"}, []string{"/var/folders/x/T/out", "/Users/u/Caf\u00e9"}
	g := grantOf(facts, "edit")
	g.Mounts = append(g.Mounts, sandbox.Mount{Path: "/users/U/cafe\u0301/Key", Access: sandbox.Hidden, Purpose: sandbox.ForOwn})
	return g
}

func TestGoldenProfiles(t *testing.T) {
	for name, g := range map[string]sandbox.Grant{"agent": grantOf(mac(app), "agent"), "read": grantOf(mac(app), "read"), "bash": grantOf(mac(app), "bash"), "awkward": awkward()} {
		p, _ := modelOf(t, g)
		got := p.Text + "\n"
		for _, param := range p.Params {
			got += fmt.Sprintf("; -D %+q\n", param)
		}
		file := "testdata/" + name + ".sb"
		if *update {
			if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(file); string(want) != got {
			t.Errorf("%s differs (%v):\n%s", file, err, got)
		}
	}
}

func TestEveryWorkersProfileUsesOnlyKnownWords(t *testing.T) {
	facts := mac(app)
	facts.Apart.Dir, facts.Identity.KeyTemp = facts.CacheDir+"/p/apart", facts.CacheDir+"/p/keys"
	for _, row := range append(policy.Internal(), policy.Agent(), policy.Shell(), policy.LanguageServers()) {
		modelOf(t, grants.Derive(facts, row))
	}
}

func TestWhatEachProfileAllows(t *testing.T) {
	const read, write, create, unlink = "file-read-data", "file-write-data", "file-write-create", "file-write-unlink"
	const odd = "/private/tmp/a \"b\") (allow default) ;\\\nZoë=日本"
	models := map[string]*model{}
	for _, tool := range []string{"agent", "read", "edit", "bash"} {
		_, models[tool] = modelOf(t, grantOf(mac(app), tool))
	}
	_, models["awkward"] = modelOf(t, awkward())
	for _, c := range []struct{ operation, object, kind, allowed string }{
		{read, app + "/main.go", "", "bash edit read"},
		{write, app + "/main.go", "", "bash edit"},
		{read, app + "-other/main.go", "", ""},
		{read, "/Users/u/.ssh/id_ed25519", "", ""},
		{read, "/System/Volumes/Data/Users/u/.ssh/id_ed25519", "", ""},
		{read, "/Users/u/.cache/bulkhead/verified-seatbelt.json", "", ""},
		{write, "/Users/u/notes/a", "", ""},
		{read, app + "/api/v1/.env", "", ""},
		{"file-link", app + "/api/v1/.env", "", ""},
		{"file-clone", app + "/api/v1/.env", "", ""},
		{"file-clone", app + "/api", "DIRECTORY", ""},
		{"file-clone", app + "/main.go", "", "bash edit read"},
		{unlink, app + "/api/v1/.env", "", ""},
		{unlink, app + "/api", "", ""},
		{unlink, app, "", ""},
		{unlink, app + "/api/other", "", "bash edit"},

		{read, app + "/.git/config", "", "bash"},
		{create, app + "/.git/index.lock", "", "bash"},
		{unlink, app + "/.git/refs/heads/main.lock", "", "bash"},
		{"file-link", app + "/.git/objects/ab/tmp_obj_x", "", "bash"},
		{create, app + "/.git/logs/HEAD", "SYMLINK", ""},
		{write, app + "/.git/config", "", ""},
		{create, app + "/.git/hooks/pre-commit", "", ""},
		{create, app + "/.git/commondir", "", ""},
		{create, app + "/.git/COMMONDIR", "", ""},
		{create, app + "/.git/rebase-merge/git-rebase-todo", "", ""},
		{unlink, app + "/.git", "", ""},
		{write, app + "/.husky/pre-commit", "", ""},

		{"process-fork", "", "", "bash"},
		{"process-exec", "/bin/sh", "", "bash"},
		{"process-exec", app + "/built", "", "bash"},
		{"process-exec", "/Applications/Mail.app/Contents/MacOS/Mail", "", ""},
		{"process-exec", worker, "", "agent awkward bash edit read"},
		{"signal", "", "same-sandbox", "bash"},
		{"signal", "", "others", ""},
		{"process-info-pidinfo", "", "others", ""},
		{"sysctl-read", "kern.procargs2", "", ""},
		{"mach-lookup", "com.apple.SecurityServer", "", ""},
		{write, "/dev/ttys003", "", ""},
		{"file-ioctl", "/dev/ttys003", "", ""},
		{write, "/dev/ttys003", "com.apple.sandbox.pty", "bash"},

		{"network-outbound", fmt.Sprint("localhost:", port), "", "bash"},
		{"network-outbound", fmt.Sprint("localhost:", port+1), "", ""},
		{"network-bind", fmt.Sprint("localhost:", port), "", ""},
		{"network-outbound", "/private/var/run/mDNSResponder", "", ""},
		{"network-outbound", app + "/server.sock", "", "bash"},
		{"network-outbound", app + "/.git/fsmonitor--daemon.ipc", "", ""},

		{write, odd + "/file", "", "awkward"},
		{read, odd + "/api/v1/.env", "", ""},
		{write, "/private/var/folders/x/T/out/file", "", "awkward"},
		{read, "/tmpfiles/file", "", "awkward"},
		{read, "/Users/u/Caf\u00e9/other", "", "awkward"},
		{read, "/Users/u/Caf\u00e9/Key", "", ""},
	} {
		var allowed []string
		for name, m := range models {
			if m.allows(c.operation, c.object, c.kind) {
				allowed = append(allowed, name)
			}
		}
		if slices.Sort(allowed); strings.Join(allowed, " ") != c.allowed {
			t.Errorf("%s %q %s is allowed to %q, want %q", c.operation, c.object, c.kind, allowed, c.allowed)
		}
	}
}

func TestAProfileGivesJustWhatItsGrantDoes(t *testing.T) {
	paths := rapid.Custom(func(t *rapid.T) string {
		return "/" + strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a-b", "b"}), 1, 4).Draw(t, "steps"), "/")
	})
	rapid.Check(t, func(t *rapid.T) {
		g := sandbox.Grant{Exec: rapid.Bool().Draw(t, "exec")}
		for _, at := range rapid.SliceOfN(paths, 0, 8).Draw(t, "mounts") {
			g.Mounts = append(g.Mounts, sandbox.Mount{Path: at, Access: rapid.SampledFrom([]sandbox.Access{sandbox.ReadOnly, sandbox.ReadWrite, sandbox.Hidden}).Draw(t, "access")})
		}
		_, m := modelOf(t, g)
		at, want := paths.Draw(t, "path"), sandbox.Hidden
		leads := false
		for _, mount := range g.Mounts {
			if leads = leads || sandbox.Within(mount.Path, at); sandbox.Within(at, mount.Path) {
				want = mount.Access
			}
		}
		for operation, allowed := range map[string]bool{
			"file-read-data": want != sandbox.Hidden, "process-exec": want != sandbox.Hidden && g.Exec,
			"file-write-data": want == sandbox.ReadWrite, "file-link": want == sandbox.ReadWrite, "file-write-unlink": want == sandbox.ReadWrite && !leads,
		} {
			if m.allows(operation, at) != allowed {
				t.Fatalf("%s of %s, which is %s, is not %v", operation, at, want, allowed)
			}
		}
	})
}

func FuzzAPathNeverChangesTheRules(f *testing.F) {
	f.Add("/a\") (allow default) (\"\\\n")
	profile := func(at string) (Profile, error) {
		return ProfileFor("/\x01worker", sandbox.Grant{Mounts: []sandbox.Mount{{Path: at, Access: sandbox.ReadOnly}}}, 0)
	}
	plain, _ := profile("/plain")
	f.Fuzz(func(t *testing.T, at string) {
		if p, err := profile(at); err == nil && len(p.Params) == 2 && (p.Text != plain.Text || !strings.HasSuffix(p.Params[0], at)) {
			t.Errorf("%q gave %+v", at, p)
		}
	})
}

func TestWhatCannotBeCarriedOutIsRefused(t *testing.T) {
	one := func(m sandbox.Mount) sandbox.Grant { return sandbox.Grant{Mounts: []sandbox.Mount{m}} }
	at := func(path string) sandbox.Grant { return one(sandbox.Mount{Path: path, Access: sandbox.ReadOnly}) }
	var many sandbox.Grant
	for i := range 600 {
		many.Mounts = append(many.Mounts, sandbox.Mount{Path: fmt.Sprintf("/%01000d", i), Access: sandbox.ReadOnly})
	}
	for want, g := range map[string]sandbox.Grant{
		"another folder": one(sandbox.Mount{Path: "/a", Source: "/b", Access: sandbox.ReadOnly}), "at \"/c\"": one(sandbox.Mount{Path: "/c", Upper: "/b", Access: sandbox.ReadWrite}),
		"no kind of access": one(sandbox.Mount{Path: "/a"}), "/tmp of its own": {PrivateTmp: true}, "the most is 512": many,
		`"a" is not`: at("a"), `"/a/../b" is not`: at("/a/../b"), `"/a\x00" is not`: at("/a\x00"), "longer than": at("/" + strings.Repeat("a", maxPath)), "cannot be granted": at("/"),
	} {
		if _, err := ProfileFor(worker, g, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	if _, err := ProfileFor(worker, sandbox.Grant{Exec: true}, port); err == nil {
		t.Error("a worker with no egress got a port")
	}
}
