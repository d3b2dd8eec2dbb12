package sandbox

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// environment is the whole environment of a worker that runs programs. A later entry wins.
func (d *draft) environment() []string {
	facts, t := d.facts, d.tree
	if !d.shell {
		return append([]string{"LANG=C.UTF-8", "PATH=/usr/local/bin:/usr/bin:/bin"}, d.gitEnvironment()...)
	}
	entries := []string{
		"HOME=" + facts.Home,
		"TMPDIR=" + cmp.Or(facts.Temp, "/tmp"),
		"LANG=C.UTF-8",
		"TERM=dumb",
		"PAGER=cat",
	}
	var dirs []string
	for _, tc := range facts.Toolchains {
		dirs = append(dirs, tc.Bin)
		entries = append(entries, tc.Env...)
	}
	var path []string
	for _, dir := range slices.Concat(d.standIns(), dirs, facts.Path) {
		if (t.visible(dir) || facts.Isolation.Strength == None) && !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	entries = append(entries, "PATH="+strings.Join(path, string(filepath.ListSeparator)))

	byName := map[string]string{}
	for _, entry := range slices.Concat(entries, d.gitEnvironment(), facts.Env, facts.AllowEnv) {
		name, _, _ := strings.Cut(entry, "=")
		byName[name] = entry
	}
	return slices.Sorted(maps.Values(byName))
}
