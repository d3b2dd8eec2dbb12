package bounds

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"testing"

	"bulkhead/sandbox"
)

func folder(t *testing.T, name string, files map[string]string) string {
	dir := filepath.Join(t.TempDir(), name)
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestLocateFindsOnlyOwnCgroups(t *testing.T) {
	const (
		unified = "1 1 0:1 / /cg rw - cgroup2 cgroup2 rw\n"
		split   = "2 1 0:2 /box /pids rw - cgroup cgroup rw,pids\n3 1 0:3 / /memory rw - cgroup cgroup rw,memory,cpu\n"
	)
	for name, c := range map[string]struct {
		mounts, cgroup string
		want           *parents
	}{
		"version 2":           {unified, "0::/user/a:b.scope\n", &parents{"/cg/user/a:b.scope", "/cg/user/a:b.scope", true}},
		"already in the leaf": {unified, "0::/a.scope/" + leaf + "\n", &parents{"/cg/a.scope", "/cg/a.scope", true}},
		"hybrid":              {unified + split, "2:pids:/box/job\n1:cpu,memory:/m\n0::/\n", &parents{"/pids/job", "/memory/m", false}},
		"outside the mount":   {split, "2:pids:/other\n1:memory:/m\n", nil},
		"outside its view":    {unified, "0::/../other\n", nil},
		"none":                {"", "", nil},
	} {
		if got := locate(folder(t, "self", map[string]string{"mountinfo": c.mounts, "cgroup": c.cgroup})); !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestDelegateRearrangesOnlyBulkheadsOwnScope(t *testing.T) {
	const both = "cpu memory pids\n"
	for name, c := range map[string]struct {
		folder, controllers, procs string
		want                       bool
	}{
		"its own":               {"a.scope", both, "", true},
		"shared with another":   {"a.scope", both, strconv.Itoa(os.Getpid()), false},
		"with no memory":        {"a.scope", "pids\n", "", false},
		"that nobody cleans up": {"box", both, "", false},
	} {
		dir := folder(t, c.folder, map[string]string{"cgroup.controllers": c.controllers, "cgroup.procs": c.procs, "cgroup.subtree_control": ""})
		if got := delegate(dir); got != c.want || (read(dir+"/cgroup.subtree_control") != "") != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

// No text of /proc/self/cgroup leads outside the mounted hierarchies.
func FuzzOwnCgroup(f *testing.F) {
	f.Add("0::/user.slice/app.scope\n")
	f.Add("3:pids:/a\n2:cpu,memory:/../b\n")
	self := f.TempDir()
	const table = "1 1 0:1 / /cg/two rw - cgroup2 none rw\n2 1 0:2 / /cg/one rw - cgroup none rw,pids,memory\n"
	f.Fuzz(func(t *testing.T, text string) {
		if err := errors.Join(os.WriteFile(self+"/mountinfo", []byte(table), 0o600), os.WriteFile(self+"/cgroup", []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
		p := locate(self)
		if p != nil && (!sandbox.Within(p.pids, "/cg/one", "/cg/two") || !sandbox.Within(p.memory, "/cg/one", "/cg/two")) || p == nil && text == "0::/user.slice/app.scope\n" {
			t.Errorf("got %+v", p)
		}
	})
}
