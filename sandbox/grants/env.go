package grants

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"bulkhead/sandbox"
)

// environment is the whole environment of a worker that runs programs. A later entry wins.
func (d *draft) environment() []string {
	facts, t := d.facts, d.tree
	if !d.shell && !d.apart && facts.OS == "windows" {
		return append(d.windowsEnvironment(), d.gitEnvironment()...)
	} else if !d.shell && !d.apart {
		return append([]string{"LANG=C.UTF-8", "PATH=" + strings.Join(append(slices.Clone(facts.Developer), "/usr/local/bin:/usr/bin:/bin"), ":")}, d.gitEnvironment()...)
	}
	entries := []string{
		"HOME=" + facts.Home,
		"TMPDIR=" + cmp.Or(facts.Temp, "/tmp"),
		"LANG=C.UTF-8",
		"TERM=dumb",
		"PAGER=cat",
	}
	var path []string
	for _, dir := range slices.Concat(d.standIns(), facts.Path) {
		// Some folders show only a few of their programs.
		holds := slices.ContainsFunc(slices.Concat(facts.Build.Paths, facts.Apart.Named[d.row.Worker].Installed), func(p string) bool { return filepath.Dir(p) == dir }) ||
			slices.ContainsFunc(facts.Links, func(l sandbox.Link) bool { return filepath.Dir(l.Path) == dir })
		if (t.visible(dir) || holds || d.imaged || facts.Isolation.Strength == sandbox.None) && !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	entries = append(entries, "PATH="+strings.Join(path, string(filepath.ListSeparator)))

	byName := map[string]string{}
	for _, entry := range slices.Concat(entries, d.windowsEnvironment(), facts.Build.Env, d.warmth().Env, d.gitEnvironment(), facts.Env, facts.AllowEnv) {
		name, _, _ := strings.Cut(entry, "=")
		byName[name] = entry
	}
	return slices.Sorted(maps.Values(byName))
}
