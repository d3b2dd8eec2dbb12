//go:build unix

package grants_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"bulkhead/policy"
	"bulkhead/sandbox"
	"bulkhead/sandbox/grants"
)

// drawApart draws a machine with two servers, and any row that is Apart or Named.
func drawApart(t *rapid.T) (sandbox.Facts, policy.Row, sandbox.Grant) {
	f, row, _ := drawGrant(t)
	some := func(label string) []string { return rapid.SliceOfN(paths, 0, 3).Draw(t, label) }
	project := f.CacheDir + "/p"
	f.Home, f.Temp, f.Path = project+"/home", rapid.SampledFrom([]string{"", project + "/tmp"}).Draw(t, "temp"), []string{project + "/home/bin"}
	f.Can = sandbox.Abilities{Mounts: true, Overlays: true}
	f.Watch = sandbox.WatchFacts{Env: []string{"B=c"}, Edition: 3, Hidden: []string{f.Workspace + paths.Draw(t, "hidden") + "/.env"}}
	f.Watch.Shown = f.Watch.Hidden
	f.Build.Env = []string{"INSTALL=" + f.Home + "/.cargo"}
	f.Build.Layered.Mounts = []sandbox.Mount{{Path: "/modules", Source: "/modules", Upper: project + "/caches/go", Access: sandbox.ReadWrite},
		{Path: project + "/caches/npm", Source: project + "/caches/npm", Access: sandbox.ReadWrite}}
	f.Apart = sandbox.ApartFacts{Dir: project + "/apart", Downloads: []string{project + "/caches/go"}, Named: map[string]sandbox.NamedFacts{
		"one": {Read: some("named read"), Write: some("named write"), Installed: some("installed"), Path: f.Path},
		"two": {Write: []string{"/of-two"}, Path: f.Path}}}
	row.Worker, row.Effects = "one", row.Effects%16
	row.Extras = rapid.SampledFrom([]policy.Extras{policy.Apart, policy.Apart | policy.Trace, policy.Named, policy.Named | policy.Apart | policy.Here}).Draw(t, "kind")
	return f, row, grants.Derive(f, row)
}

func TestEffectsAndSettingsCapAWorkerApart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, row, g := drawApart(t)
		apart, own := row.Extras.Has(policy.Apart), f.Apart.Dir+"/one"
		if g.Exec != apart || g.Egress != row.Effects.Has(policy.Net) || g.Trace != row.Extras.Has(policy.Trace) || sandbox.IsApart(g) != apart {
			t.Fatalf("%+v got %+v", row, g)
		}
		named := f.Apart.Named["one"]
		reads, writes := append([]string{f.Workspace, "/modules", f.Apart.Downloads[0]}, f.AllowRead...), append([]string{f.Workspace}, f.AllowWrite...)
		if row.Extras.Has(policy.Named) {
			reads, writes = named.Read, named.Write
		}
		if reads = slices.Concat(reads, writes); row.Effects&(policy.ReadFs|policy.WriteFs) == policy.Pure {
			reads = nil
		}
		if !row.Effects.Has(policy.WriteFs) {
			writes = nil
		}
		if apart {
			reads, writes = slices.Concat(reads, f.System, f.Build.Paths, named.Installed, []string{own}), append(writes, own)
		}
		for _, m := range g.Mounts {
			written := m.Path
			if m.Upper != "" {
				written = m.Upper
			}
			if m.Access != sandbox.Hidden && !sandbox.Within(m.Path, reads...) || m.Access == sandbox.ReadWrite && !sandbox.Within(written, writes...) {
				t.Fatalf("%+v got %+v", row, m)
			}
		}
		for _, entry := range g.Env {
			if entry == "A=b" || entry == "B=c" || strings.Contains(entry, f.Home) {
				t.Fatalf("it has the shell's %s", entry)
			}
		}
		if !reflect.DeepEqual(g, grants.Derive(f, row)) {
			t.Fatal("the same facts gave another grant")
		}
	})
}

func TestWhatIsProtectedStaysSoInNamedPaths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f, _, g := drawApart(t)
		for _, path := range slices.Concat(f.Own, f.Watch.Hidden, []string{f.Home, f.Scratch, f.Apart.Dir, f.Apart.Home("two"), "/of-two"}) {
			if access(g, path) != sandbox.Hidden {
				t.Fatalf("%s is %s in %+v", path, access(g, path), g.Mounts)
			}
		}
		for _, path := range slices.Concat(f.Git, f.Frozen) {
			if access(g, path) == sandbox.ReadWrite {
				t.Fatalf("%s is writable in %+v", path, g.Mounts)
			}
		}
		masked := slices.ContainsFunc(g.Mounts, func(m sandbox.Mount) bool { return m.Purpose == sandbox.ForSecret })
		if masked && g.Edition != f.Watch.Edition {
			t.Fatal("a worker with masks would outlive a change to the hidden files")
		}
	})
}

func TestOnlyTheDebuggerTraces(t *testing.T) {
	rows := append(policy.Internal(), policy.Row{Effects: policy.Exec, Extras: policy.Trace})
	for _, name := range []string{"bash", "lsp", "lsp_rename", "browser", "git_log", "debug"} {
		row, _ := policy.Tool(name)
		rows = append(rows, row)
	}
	for _, row := range rows {
		if got := grants.Derive(example(), row).Trace; got != (row.Worker == "debug") {
			t.Errorf("%+v: Trace is %v", row, got)
		}
	}
}
