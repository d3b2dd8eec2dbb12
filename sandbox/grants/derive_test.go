//go:build unix

package grants_test

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func example() sandbox.Facts {
	const cache, modules = "/home/u/.cache/bulkhead", "/home/u/go/pkg/mod"
	return sandbox.Facts{
		Workspace: "/home/u/app", CacheDir: cache, Scratch: cache + "/p/scratch/s", Home: cache + "/p/home",
		AllowRead: []string{"/home/u/notes", "/home/u/app/docs"}, AllowWrite: []string{"/srv/out"},
		Own:    []string{cache, "/home/u/.config/bulkhead", "/home/u/app/tools/bin/bulkhead-worker"},
		Frozen: []string{"/home/u/app/tools/bin"}, Git: []string{"/home/u/app/.git"},
		System: []string{"/usr", "/usr/bin", "/etc/passwd"}, Links: []sandbox.Link{{Path: "/bin", Target: "/usr/bin"}},
		Can: sandbox.Abilities{Mounts: true, Overlays: true},
		Build: sandbox.BuildFacts{Paths: []string{"/home/u/sdk/go", "/home/u/.local/bin/jq"}, Secrets: []string{"/usr/etc/npmrc"},
			Layered: sandbox.Caches{Env: []string{"GOMODCACHE=" + modules}, Mounts: []sandbox.Mount{
				{Path: modules, Source: modules, Upper: cache + "/p/caches/go-modules", Access: sandbox.ReadWrite, Purpose: sandbox.ForPrivate},
				{Path: modules + "/cache/vcs", Source: cache + "/p/caches/go-clones", Access: sandbox.ReadWrite, Purpose: sandbox.ForPrivate},
			}}},
		Path: []string{"/home/u/sdk/go/bin", "/home/u/.local/bin", "/home/u/bin", "/usr/bin", "/usr/bin"},
		Apart: sandbox.ApartFacts{Dir: cache + "/p/apart", Named: map[string]sandbox.NamedFacts{"mcp__files": {Read: []string{"/home/u"},
			Write: []string{"/home/u/app/docs"}, Installed: []string{"/opt/files/bin"}, Path: []string{"/opt/files/bin", "/usr/bin"}}}},
		Env: []string{"LANG=de_DE.UTF-8"}, AllowEnv: []string{"DATABASE=test"},
	}
}

func TestGoldenGrants(t *testing.T) {
	rows := map[string]policy.Row{"agent": policy.Agent(), "inspect": policy.Inspector(),
		"mcp__files": {Worker: "mcp__files", Effects: policy.ReadFs | policy.WriteFs | policy.Exec, Extras: policy.Apart | policy.Named}}
	for _, name := range []string{"read", "write", "edit", "multi_edit", "list_dir", "glob", "grep", "bash", "lsp", "lsp_rename", "debug", "browser"} {
		rows[name], _ = policy.Tool(name)
	}
	for name, row := range rows {
		got, err := json.MarshalIndent(grants.Derive(example(), row), "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, '\n')
		file := filepath.Join("testdata", name+".json")
		if *update {
			if err := os.WriteFile(file, got, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if want, err := os.ReadFile(file); err != nil || string(got) != string(want) {
			t.Errorf("%s's grant is not %s (%v):\n%s", name, file, err, got)
		}
	}
}

// paths are drawn from a tiny tree, so that they often nest.
var paths = rapid.Custom(func(t *rapid.T) string {
	return "/" + strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "a-b", "b"}), 1, 4).Draw(t, "steps"), "/")
})

func drawGrant(t *rapid.T) (sandbox.Facts, policy.Row, sandbox.Grant) {
	some := func(label string) []string { return rapid.SliceOfN(paths, 0, 3).Draw(t, label) }
	cache := paths.Draw(t, "cache")
	f := sandbox.Facts{Workspace: paths.Draw(t, "workspace"), CacheDir: cache, Home: cache + "/home", Scratch: cache + "/scratch",
		AllowRead: some("read"), AllowWrite: some("write"), Own: append(some("own"), cache), Frozen: some("frozen"),
		Git: some("git"), System: some("system"), AllowEnv: []string{"A=b"},
		Build: sandbox.BuildFacts{Paths: some("toolchains"), Secrets: some("secrets")}}
	row := policy.Row{Effects: policy.Effects(rapid.IntRange(0, 17).Draw(t, "effects")), Extras: rapid.SampledFrom([]policy.Extras{0, policy.Scratch}).Draw(t, "extras")}
	return f, row, grants.Derive(f, row)
}

// access reads a grant as a backend does: the last mount that holds path decides.
func access(g sandbox.Grant, path string) sandbox.Access {
	for _, m := range slices.Backward(g.Mounts) {
		if sandbox.Within(path, m.Path) {
			return m.Access
		}
	}
	return sandbox.Hidden
}

func TestEffectsCapTheGrant(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, row, g := drawGrant(t)
		effects := row.Effects
		if effects.String() == "unknown" {
			effects = policy.Pure
		}
		exec := effects.Has(policy.Exec)
		if g.Exec != exec || !exec && (len(g.Env) > 0 || len(g.Links) > 0 || g.PrivateTmp) {
			t.Fatalf("%v got %+v", effects, g)
		}
		for _, m := range g.Mounts {
			switch {
			case effects&^policy.Net == policy.Pure && m.Path != f.Scratch,
				m.Access == sandbox.ReadWrite && !exec && !effects.Has(policy.WriteFs),
				m.Access == sandbox.ReadWrite && !sandbox.Within(m.Path, append(f.AllowWrite, f.Workspace, f.Home, f.Scratch)...),
				m.Path == f.Scratch && !row.Extras.Has(policy.Scratch),
				!exec && !sandbox.Within(m.Path, slices.Concat(f.AllowRead, f.AllowWrite, []string{f.Workspace, f.Scratch})...):
				t.Fatalf("%v got %+v", effects, m)
			}
		}
		if !reflect.DeepEqual(g, grants.Derive(f, row)) {
			t.Fatal("the same facts gave another grant")
		}
	})
}

func TestOwnPathsAreNeverReachable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, _, g := drawGrant(t)
		for _, path := range append(rapid.SliceOfN(paths, 20, 20).Draw(t, "tries"), f.Own...) {
			if sandbox.Within(path, f.Own...) && access(g, path) != sandbox.Hidden {
				t.Fatalf("%s is %s in %+v", path, access(g, path), g.Mounts)
			}
		}
	})
}

func TestProtectedPathsCannotBeWrittenOrMoved(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, _, g := drawGrant(t)
		for _, path := range slices.Concat(f.Git, f.Frozen, f.Own) {
			if access(g, path) == sandbox.ReadWrite {
				t.Fatalf("%s is writable in %+v", path, g.Mounts)
			}
		}
		for _, m := range g.Mounts {
			for dir := m.Path; dir != "/"; dir = filepath.Dir(dir) {
				mounted := slices.ContainsFunc(g.Mounts, func(m sandbox.Mount) bool { return m.Path == dir })
				if access(g, filepath.Dir(dir)) == sandbox.ReadWrite && !mounted {
					t.Fatalf("%s can be renamed, and takes %s with it", dir, m.Path)
				}
			}
		}
	})
}

func TestHostCachesAreNeverWrittenAndBringNothingBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		host, own, inner := paths.Draw(t, "host"), paths.Draw(t, "own"), paths.Draw(t, "inner")
		f := sandbox.Facts{Workspace: "/work", CacheDir: "/cache", Own: []string{"/cache", own}}
		f.Can.Overlays = rapid.Bool().Draw(t, "overlays")
		f.Build.Plain.Mounts = []sandbox.Mount{{Path: host, Access: sandbox.ReadOnly}}
		f.Build.Layered.Mounts = []sandbox.Mount{{Path: host, Source: host, Upper: "/cache/upper", Access: sandbox.ReadWrite},
			{Path: host + inner, Source: "/cache/inner", Access: sandbox.ReadWrite}}
		g := grants.Derive(f, policy.Row{Effects: policy.Exec})
		for _, m := range g.Mounts {
			if m.Access == sandbox.ReadWrite && m.Source == "" && m.Path != f.Workspace && m.Purpose != sandbox.ForPin {
				t.Fatalf("the host's %s is writable in %+v", m.Path, g.Mounts)
			}
		}
		apart := !sandbox.Within(host, own) && !sandbox.Within(own, host)
		if access(g, own) != sandbox.Hidden || apart && access(g, host) == sandbox.Hidden {
			t.Fatalf("with %s as Bulkhead's own, got %+v", own, g.Mounts)
		}
	})
}
